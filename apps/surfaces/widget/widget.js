// Tenet's chat widget. It builds its page with DOM calls and a constructed style sheet, so it needs
// no 'unsafe-inline' and no text is ever parsed as HTML.
(() => {
  "use strict";
  const script = document.currentScript;
  const server = new URL(script.src).origin;

  const CLOSED_FOR_GOOD = 4404;
  const SYNC_SECONDS = 20;
  const TEXT = {
    open: "Open support chat",
    close: "Close chat",
    title: "Support",
    notice: "AI assistant. A person joins when it cannot help.",
    greeting: "Hi! Ask me a question, and I'll show you where the answer comes from.",
    placeholder: "Write a message",
    send: "Send",
    staff: "Support team",
    source: "Source",
    page: "page",
    read: "Read the article",
    reconnecting: "Reconnecting…",
    unavailable: "Chat is not available right now.",
    tooLong: (limit) => `That message is too long: the limit is ${limit.toLocaleString()} characters.`,
    stages: { retrieve: "Searching…", draft: "Reading what I found…", repair: "Rewording the answer…", verify: "Checking the answer…" },
    working: "Thinking…",
  };

  const STYLE = `
    :host { all: initial; --accent: #0f766e; --paper: #fff; --ink: #1c2430; --soft: #566171; --tint: #f1f4f6;
      --line: #dde2e8; --link: #0f766e; font: 15px/1.45 system-ui, sans-serif; color: var(--ink); }
    @media (prefers-color-scheme: dark) { :host { --paper: #171c24; --ink: #e8ecf1; --soft: #a3adbb;
      --tint: #252c37; --line: #39424f; --link: #5eead4; } }
    * { box-sizing: border-box; } [hidden] { display: none !important; }
    button, textarea { font: inherit; color: inherit; } button { cursor: pointer; border: 0; }
    :focus-visible { outline: 2px solid var(--link); outline-offset: 2px; }
    a { color: var(--link); } svg { width: 24px; height: 24px; display: block; margin: auto; fill: none;
      stroke: currentColor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
    .launcher, .panel { position: fixed; right: 20px; bottom: 20px; z-index: 2147483000; }
    .launcher { width: 56px; height: 56px; border-radius: 50%; background: var(--accent); color: #fff;
      box-shadow: 0 6px 20px #0004; }
    .launcher.unread::after { content: ""; position: absolute; top: 0; right: 0; width: 14px; height: 14px;
      border-radius: 50%; background: #dc2626; }
    .panel { width: 400px; height: min(680px, 100dvh - 40px); display: flex; flex-direction: column;
      background: var(--paper); border-radius: 16px; box-shadow: 0 12px 48px #0005; overflow: hidden; }
    @media (max-width: 480px) { .panel { inset: 0; width: auto; height: auto; border-radius: 0; } }
    header { display: flex; gap: 8px; align-items: center; padding: 14px 16px; background: var(--accent); color: #fff; }
    header div { flex: 1; min-width: 0; } h2 { margin: 0; font-size: 17px; overflow-wrap: anywhere; }
    header p { margin: 0; font-size: 13px; } header button { background: none; padding: 6px; outline-color: #fff; }
    .scroll { flex: 1; overflow-y: auto; padding: 16px; } .log, .queue { display: flex; flex-direction: column; }
    .message { max-width: 88%; margin-bottom: 12px; align-self: flex-start; min-width: 0; }
    .bubble { padding: 9px 13px; border-radius: 14px; background: var(--tint); white-space: pre-wrap; overflow-wrap: anywhere; }
    .user { align-self: flex-end; } .user .bubble { background: var(--accent); color: #fff; }
    .queue .message { opacity: .7; } .staff .bubble { box-shadow: inset 3px 0 var(--link); }
    .author, .status { font-size: 13px; color: var(--soft); margin: 0 4px 2px; }
    .marker { padding: 0 6px; margin-left: 1px; border-radius: 9px; background: var(--line); font-size: 12px; font-weight: 600; }
    details { margin-top: 6px; border: 1px solid var(--line); border-radius: 10px; font-size: 13px; overflow-wrap: anywhere; }
    summary { padding: 6px 10px; cursor: pointer; color: var(--soft); }
    blockquote { margin: 0 10px 10px; padding-left: 10px; border-left: 3px solid var(--link); white-space: pre-wrap; }
    details a { display: block; margin: 0 10px 10px; }
    .problem { margin: 0; padding: 8px 16px; font-size: 13px; background: #fef3c7; color: #713f12; }
    form { display: flex; gap: 8px; padding: 12px; border-top: 1px solid var(--line); align-items: flex-end; }
    textarea { flex: 1; min-width: 0; max-height: 120px; field-sizing: content; resize: none; padding: 9px 12px;
      border: 1px solid var(--line); border-radius: 12px; background: var(--paper); }
    form button { padding: 10px 16px; border-radius: 12px; background: var(--accent); color: #fff; font-weight: 600; }
  `;

  function element(tag, attributes = {}, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else node.setAttribute(name, value);
    }
    node.append(...children);
    return node;
  }

  function icon(outline) {
    const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
    svg.setAttribute("viewBox", "0 0 24 24");
    svg.setAttribute("aria-hidden", "true");
    path.setAttribute("d", outline);
    svg.append(path);
    return svg;
  }

  const link = (href, text) => element("a", { href, target: "_blank", rel: "noopener noreferrer" }, text);

  function source({ number, title, url, page, quote }) {
    const label = `${number}. ${title || TEXT.source}${page ? `, ${TEXT.page} ${page}` : ""}`;
    const parts = [element("summary", {}, label), element("blockquote", { dir: "auto" }, quote)];
    if (/^https?:\/\//i.test(url ?? "")) parts.push(link(url, TEXT.read));
    return element("details", {}, ...parts);
  }

  // Splitting on a captured pattern puts the links and citation markers at the odd indexes.
  function richText(text, sources) {
    return text.split(/(https?:\/\/[^\s<>]*[^\s<>.,;:!?)\]'"]|\[\d+\])/).map((part, index) => {
      if (index % 2 === 0) return part;
      if (!part.startsWith("[")) return link(part, part);
      const number = part.slice(1, -1);
      const details = sources[number - 1];
      if (!details) return part;
      const onclick = () => {
        details.open = true;
        details.scrollIntoView({ block: "nearest" });
      };
      return element("button", { class: "marker", "aria-label": `${TEXT.source} ${number}`, onclick }, number);
    });
  }

  function messageElement({ role, text, author, citations = [] }) {
    const sources = citations.map(source);
    const byline = role === "staff" ? [element("p", { class: "author" }, author || TEXT.staff)] : [];
    const body = role === "user" ? [text] : richText(text, sources);
    const bubble = element("div", { class: "bubble", dir: "auto" }, ...body);
    return element("div", { class: `message ${role}` }, ...byline, bubble, ...sources);
  }

  // Keeps one socket open, and sends each message again until the server has stored or refused it.
  class Connection {
    unsent = new Map();
    seen = 0;
    failures = 0;

    constructor(address, listener) {
      this.url = `${server.replace(/^http/, "ws")}/ws/widget/${address}`;
      this.storageKey = `tenet:${address}`;
      this.listener = listener;
      this.connect();
      setInterval(() => this.sync(), SYNC_SECONDS * 1000);
    }

    connect() {
      const socket = (this.socket = new WebSocket(this.url));
      this.ready = this.awaited = false;
      socket.onopen = () => this.send({ type: "hello", token: this.token ?? this.stored(), after: this.seen });
      socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
      socket.onclose = ({ code }) => this.lost(code);
    }

    lost(code) {
      this.ready = false;
      this.listener.problem(code === CLOSED_FOR_GOOD ? TEXT.unavailable : TEXT.reconnecting);
      if (code === CLOSED_FOR_GOOD) return;
      setTimeout(() => this.connect(), Math.min(500 * 2 ** this.failures++, 10000) * (0.5 + Math.random()));
    }

    // A socket can die without closing, so a sync that gets no reply ends it.
    sync() {
      if (!this.ready) return;
      if (this.awaited) {
        this.socket.onclose = this.socket.onmessage = null;
        this.socket.close();
        return this.lost();
      }
      this.awaited = true;
      this.send({ type: "sync" });
    }

    receive(frame) {
      this.awaited = false;
      if (frame.type === "welcome") {
        Object.assign(this, { ready: true, failures: 0, token: frame.token, seen: frame.resumed ? this.seen : 0 });
        if (frame.resumed || this.unsent.size) this.store();
        for (const message of this.unsent.values()) this.send(message);
      }
      for (const message of frame.messages ?? []) {
        this.seen = message.position;
        this.unsent.delete(message.client_id);
      }
      if (frame.type === "error") this.unsent.delete(frame.client_id);
      this.listener[frame.type]?.(frame);
    }

    say(text) {
      const clientId = crypto.getRandomValues(new Uint32Array(4)).join("-");
      const message = { type: "message", text, client_id: clientId };
      this.unsent.set(clientId, message);
      if (this.ready) {
        this.store();
        this.send(message);
      }
      return clientId;
    }

    send(frame) {
      this.socket.send(JSON.stringify(frame));
    }

    // Browsers may block storage. The chat then lasts as long as the page.
    stored() {
      try { return localStorage.getItem(this.storageKey); } catch { return null; }
    }

    store() {
      try { localStorage.setItem(this.storageKey, this.token); } catch { /* see stored() */ }
    }
  }

  class TenetWidget extends HTMLElement {
    waiting = new Map();
    maxCharacters = 16000;

    connectedCallback() {
      if (this.shadowRoot) return;
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(STYLE);
      this.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
      this.launcher = element("button", { class: "launcher", "aria-label": TEXT.open, onclick: () => this.open() },
        icon("M4 5h16v11H10l-5 4v-4H4z"));
      this.shadowRoot.append(this.launcher, (this.panel = this.buildPanel()));
    }

    buildPanel() {
      this.heading = element("h2", {}, TEXT.title);
      this.log = element("div", { class: "log", role: "log" });
      this.queue = element("div", { class: "queue" });
      this.status = element("p", { class: "status", role: "status" });
      this.banner = element("p", { class: "problem", role: "alert", hidden: "" });
      this.scroller = element("div", { class: "scroll" },
        messageElement({ role: "greeting", text: TEXT.greeting }), this.log, this.queue, this.status);
      this.input = element("textarea", {
        rows: 1, placeholder: TEXT.placeholder, "aria-label": TEXT.placeholder, dir: "auto",
        onkeydown: (event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && this.submit(event),
      });
      const onkeydown = (event) => event.key === "Escape" && this.close();
      return element("section", { class: "panel", role: "dialog", "aria-label": TEXT.title, hidden: "", onkeydown },
        element("header", {}, element("div", {}, this.heading, element("p", {}, TEXT.notice)),
          element("button", { "aria-label": TEXT.close, onclick: () => this.close() }, icon("M6 6l12 12M18 6L6 18"))),
        this.scroller, this.banner,
        element("form", { onsubmit: (event) => this.submit(event) }, this.input, element("button", {}, TEXT.send)));
    }

    open() {
      this.connection ??= new Connection(this.getAttribute("widget"), this);
      [this.panel.hidden, this.launcher.hidden] = [false, true];
      this.launcher.classList.remove("unread");
      this.input.focus();
      this.scrollToEnd();
    }

    close() {
      [this.panel.hidden, this.launcher.hidden] = [true, false];
      this.launcher.focus();
    }

    submit(event) {
      event.preventDefault();
      const text = this.input.value.trim().toWellFormed?.() ?? this.input.value.trim();
      if (!text) return;
      if ([...text].length > this.maxCharacters) return this.problem(TEXT.tooLong(this.maxCharacters));
      const node = messageElement({ role: "user", text });
      this.waiting.set(this.connection.say(text), { node, text });
      this.queue.append(node);
      this.input.value = "";
      if (this.connection.ready) this.problem("");
      this.scrollToEnd();
    }

    welcome({ name, resumed, max_characters }) {
      this.heading.textContent = name;
      this.maxCharacters = max_characters;
      if (!resumed) this.log.replaceChildren();
      this.problem("");
    }

    update({ messages, working }) {
      for (const message of messages) {
        this.settle(message.client_id);
        this.log.append(messageElement(message));
      }
      this.working = working;
      this.status.textContent = working ? this.status.textContent || TEXT.working : "";
      if (!messages.length) return;
      this.launcher.classList.toggle("unread", this.panel.hidden);
      this.scrollToEnd();
    }

    progress({ stage }) {
      if (this.working) this.status.textContent = TEXT.stages[stage] ?? TEXT.working;
    }

    // A refused message goes back into the box, so that nothing typed is lost.
    error({ detail, client_id }) {
      this.input.value = [this.settle(client_id), this.input.value].filter(Boolean).join("\n");
      this.problem(detail);
    }

    problem(text) {
      this.banner.textContent = text;
      this.banner.hidden = !text;
    }

    settle(clientId) {
      const waiting = this.waiting.get(clientId);
      waiting?.node.remove();
      this.waiting.delete(clientId);
      return waiting?.text;
    }

    scrollToEnd() {
      this.scroller.scrollTop = this.scroller.scrollHeight;
    }
  }

  if (!customElements.get("tenet-widget")) customElements.define("tenet-widget", TenetWidget);
  const mount = () => document.body.append(element("tenet-widget", { widget: script.dataset.widget }));
  if (!script.dataset.widget) console.error("Tenet: the script tag needs data-widget. Copy the tag from the console.");
  else if (document.body) mount();
  else document.addEventListener("DOMContentLoaded", mount);
})();
