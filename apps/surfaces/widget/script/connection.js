// Sends frames one at a time, each until it has its reply: over the socket while there is one, and over
// HTTP otherwise. So a blocked socket, a dropped one and a server that restarts are all the same case.

const REPLY_SECONDS = 15;
const SYNC_SECONDS = { socket: 20, working: 1, open: 3, closed: 15 };

class Connection {
  outbox = [];
  cursor = "";
  failures = 0;
  socketFailures = 0;

  constructor(server, address, listener) {
    this.url = `${server}/widget/${address}`;
    this.socketUrl = `${server.replace(/^http/, "ws")}/ws/widget/${address}`;
    this.storageKey = `tenet:${address}`;
    this.listener = listener;
    const wake = () => this.isLive && !document.hidden && this.sync();
    addEventListener("online", wake);
    document.addEventListener("visibilitychange", wake);
    // Logging out in one tab hides the history in all of them.
    addEventListener("storage", ({ key, newValue }) => key === this.storageKey && !newValue && listener.logout());
  }

  async appearance(languages) {
    const response = await fetch(`${this.url}?${new URLSearchParams({ languages })}`, { credentials: "omit" });
    return response.status < 500 ? response.json() : null;
  }

  goLive() {
    if (this.isLive) return;
    this.isLive = true;
    this.openSocket();
    this.sync();
  }

  // `source` is a signed identity, a function that fetches one, or nothing.
  identify(source) {
    // Ending the run drops a reply that is on its way, which is for somebody else.
    Object.assign(this, { source, identity: undefined, run: null });
    if (this.hasAsked) this.sync();
  }

  forget() {
    Object.assign(this, { outbox: [], token: undefined, cursor: "" });
    this.withStorage(() => localStorage.removeItem(this.storageKey));
    this.identify(undefined);
  }

  // Resolves to the reply, which is an update or an error.
  send(frame) {
    return new Promise((resolve) => {
      this.outbox.push({ frame, resolve });
      this.sync();
    });
  }

  async sync() {
    this.isBehind = this.hasAsked = true;
    if (this.run) return;
    const run = (this.run = {});
    clearTimeout(this.timer);
    while (this.isBehind || this.outbox.length) {
      this.isBehind = false;
      // The token comes first, so that a message sent twice cannot start two conversations.
      const next = this.token ? this.outbox[0] : undefined;
      const reply = await this.ask(next?.frame ?? { type: "sync" }, run).catch(() => null);
      if (this.run !== run) return;
      if (!this.take(reply, next)) break;
    }
    this.run = null;
    const seconds = this.failures ? backOff(this.failures, 20) : SYNC_SECONDS[this.socket ? "socket" : this.listener.pace];
    if (this.isLive) this.timer = setTimeout(() => this.sync(), seconds * 1000);
  }

  // Returns whether to go on at once.
  take(reply, next) {
    if (!reply || reply.status >= 500 || (reply.status === 429 && !next)) {
      if (++this.failures > 1) this.listener.trouble(reply);
      return false;
    }
    this.failures = 0;
    const isShutOut = [401, 403].includes(reply.status) || (reply.status && !next);
    if (reply.type === "update") {
      this.cursor = reply.cursor;
      this.keepToken(reply.token, next);
      this.listener.update(reply);
    } else if (isShutOut) {
      this.failures = 9;
      this.listener.trouble(reply);
    }
    for (const { resolve } of this.outbox.splice(0, isShutOut ? Infinity : next ? 1 : 0)) resolve(reply);
    return !isShutOut;
  }

  async ask(frame, run) {
    const isFetched = typeof this.source === "function";
    for (let isFresh = false; ; ) {
      if (this.identity === undefined) {
        const identity = isFetched ? await this.source() : this.source;
        if (this.run !== run) return null;
        [this.identity, isFresh] = [identity || null, true];
      }
      const token = this.stored()?.token ?? this.token; // Another tab may have written first.
      const { identity, cursor } = this;
      const reply = await this.carry(JSON.stringify({ ...frame, token, identity, cursor, language: this.listener.language }));
      if (reply.code !== "identity-refused" || !isFetched || isFresh || this.run !== run) return reply;
      this.identity = undefined;
    }
  }

  async carry(body) {
    const signal = AbortSignal.timeout(REPLY_SECONDS * 1000);
    const { socket } = this;
    if (socket && !socket.awaited) {
      const reply = await new Promise((resolve) => {
        socket.awaited = resolve;
        // A socket can die without closing.
        signal.onabort = () => socket.awaited === resolve && socket.lost();
        socket.send(body);
      });
      return reply ?? this.carry(body);
    }
    // With no content type of its own, the browser needs no preflight.
    const reply = await (await fetch(this.url, { method: "POST", body, signal, credentials: "omit" })).json();
    if (!reply.type) throw new Error("Something other than Tenet replied.");
    return reply;
  }

  openSocket() {
    let socket;
    try {
      socket = new WebSocket(this.socketUrl);
    } catch {
      return; // The page's policy forbids sockets.
    }
    socket.onopen = () => {
      this.socket = socket;
      this.sync();
    };
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      this.socketFailures = 0;
      if (frame.type === "changed") return this.sync();
      if (frame.type === "progress") return this.listener.progress(frame.stage);
      socket.awaited?.(frame);
      socket.awaited = null;
    };
    socket.onclose = socket.lost = () => {
      const wasOpen = this.socket === socket;
      this.socket = socket.onclose = socket.onmessage = null;
      socket.close();
      socket.awaited?.(null);
      setTimeout(() => this.openSocket(), backOff(++this.socketFailures, 120) * 1000);
      if (wasOpen) this.sync();
    };
  }

  // It is first stored when the visitor writes, and renewed on each visit after that.
  keepToken(token, next) {
    const isNew = !this.token;
    this.token = token;
    if (next || (isNew && this.stored())) this.store({ token });
  }

  stored() {
    const text = this.withStorage(() => localStorage.getItem(this.storageKey));
    return text && (this.withStorage(() => JSON.parse(text)) ?? { token: text }); // Or a bare token.
  }

  store(values) {
    this.withStorage(() => localStorage.setItem(this.storageKey, JSON.stringify({ ...this.stored(), ...values })));
  }

  // Browsers may block storage. An anonymous chat then lasts as long as the page.
  withStorage(use) {
    try {
      return use();
    } catch {
      return null;
    }
  }
}

const backOff = (failures, most) => Math.min(2 ** (failures - 1), most) * (0.5 + Math.random());
