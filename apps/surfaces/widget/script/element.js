// <tenet-widget>: the launcher and the panel. It shows what its connection tells it.

const PHONE = matchMedia("(max-width: 480px), (max-height: 480px)");
const NO_NEWS = { reset: true, messages: [], state: "idle" };

class TenetWidget extends HTMLElement {
  unsent = new Map();
  replies = [];
  state = "idle";

  get pace() {
    return this.state === "working" ? "working" : this.panel?.open && !document.hidden ? "open" : "closed";
  }

  draw(look) {
    const { texts } = look;
    Object.assign(this, { look, texts, language: look.language });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    (this.shadowRoot ?? this.attachShadow({ mode: "open" })).adoptedStyleSheets = [sheet];
    this.badge = element("span", { class: "badge", hidden: "" });
    this.launcher = button({ class: "launcher", "aria-label": texts.open, "aria-haspopup": "dialog", onclick: () => this.open() },
      icon("chat"), this.badge);
    this.announcer = element("p", { class: "unseen", role: "status" });
    this.panel = this.buildPanel();
    this.frame = element("div", { class: `frame ${look.position}`, lang: look.language, dir: "ltr" },
      this.launcher, this.announcer, this.panel);
    for (const [name, color] of Object.entries(look.colors)) this.frame.style.setProperty(`--${name}`, color);
    // Seen from outside, a key pressed here was not typed into a field, and would set off the page's shortcuts.
    for (const type of ["keydown", "keypress", "keyup"]) this.panel.addEventListener(type, (event) => event.stopPropagation());
    this.shadowRoot.replaceChildren(this.frame);
    this.clear();
  }

  buildPanel() {
    const { texts, name, greeting, suggestions } = this.look;
    this.log = element("div", { class: "log", role: "log" });
    this.queue = element("div", { class: "queue" });
    this.status = element("p", { class: "status", role: "status" });
    this.cards = element("div");
    this.suggestions = element("div", { class: "suggestions" },
      ...suggestions.map((text) => button({ dir: "auto", onclick: () => this.sayByButton(text) }, text)));
    this.scroller = element("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": texts.conversation },
      messageElement({ role: "greeting", text: greeting }, this.look), this.suggestions, this.log, this.queue, this.status, this.cards);
    this.banner = element("p", { class: "problem", role: "alert" });
    this.person = button({ class: "quiet person", onclick: () => this.sayByButton(texts.personRequest) }, icon("person"), texts.person);
    this.input = element("textarea", {
      rows: 1, placeholder: texts.placeholder, "aria-label": texts.placeholder, dir: "auto", enterkeyhint: "send",
      oninput: () => this.fitInput(),
      // Safari ends a composition before it reports the Enter that ended it, and gives that key the code 229.
      onkeydown: (event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229 && submit(event),
    });
    const submit = onSubmit(() => this.submit());
    return element("dialog", {
      class: "panel", "aria-label": name,
      onkeydown: (event) => event.key === "Escape" && !event.isComposing && this.close(),
      onclose: () => (this.launcher.hidden = this.panel.open),
    },
    element("div", { class: "head" },
      element("div", {}, element("h2", { dir: "auto" }, name), element("p", {}, texts.notice)),
      iconButton("close", texts.close, { onclick: () => this.close() })),
    this.scroller, this.banner, this.person,
    element("form", { class: "composer", onsubmit: submit }, this.input,
      element("button", { class: "filled", "aria-label": texts.send }, icon("send"))));
  }

  open() {
    this.wantsOpen = true;
    if (!this.panel || this.panel.open) return;
    this.opener = document.activeElement;
    // On a phone it covers the page, so the page must be out of the keyboard's and screen reader's reach.
    if (PHONE.matches) this.panel.showModal();
    else this.panel.show();
    this.launcher.hidden = true;
    (PHONE.matches ? this.scroller : this.input).focus();
    this.scrollToEnd();
    this.countUnread();
    this.connection.goLive();
  }

  close() {
    this.wantsOpen = false;
    if (!this.panel?.open) return;
    const hadFocus = this.shadowRoot.activeElement;
    this.panel.close();
    this.launcher.hidden = false;
    if (hadFocus) ([this, document.body].includes(this.opener) ? this.launcher : this.opener)?.focus();
  }

  identify(source) {
    this.connection.identify(source);
  }

  logout() {
    this.connection.forget();
    if (this.panel) this.clear();
  }

  clear() {
    this.unsent.clear();
    this.queue.replaceChildren();
    this.input.value = "";
    this.asked = [emailCard, ratingCard].map((card) => card(this.texts, (frame) => this.act(frame)));
    this.cards.replaceChildren(...this.asked.map(({ node }) => node));
    this.update(NO_NEWS);
  }

  submit() {
    const text = this.input.value.trim();
    const limit = this.look.max_characters;
    if ([...text].length > limit) return this.problem(fill(this.texts.tooLong, { limit: limit.toLocaleString(this.language) }));
    if (!text) return;
    this.input.value = "";
    this.fitInput();
    this.say(text.toWellFormed?.() ?? text);
  }

  sayByButton(text) {
    (PHONE.matches ? this.scroller : this.input).focus(); // The button is about to go.
    this.say(text);
  }

  async say(text) {
    const clientId = crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.unsent.set(clientId, this.queue.appendChild(messageElement({ role: "user", text }, this.look)));
    this.suggestions.hidden = true;
    this.scrollToEnd();
    const isStored = await this.act({ type: "message", text, client_id: clientId });
    this.settle(clientId);
    if (isStored) return;
    // A refused message goes back into the box, so that nothing typed is lost.
    this.input.value = [this.input.value, text].filter(Boolean).join("\n");
    this.fitInput();
  }

  // Resolves to whether the server took it.
  async act(frame) {
    if (!this.isTroubled) this.problem("");
    const { type, status } = await this.connection.send(frame);
    if (type === "error" && !this.isTroubled) {
      const isBadAddress = frame.type === "email" && status === 422;
      this.problem(this.texts[status === 429 ? "tooFast" : isBadAddress ? "emailInvalid" : "failed"]);
    }
    return type === "update";
  }

  update(news) {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller;
    const isFollowing = scrollHeight - scrollTop - clientHeight < 80 || this.unsent.size;
    const added = this.showMessages(news);
    Object.assign(this, { state: news.state, backAt: news.back_at });
    this.progress(news.stage);
    for (const card of this.asked) card.show(news);
    this.suggestions.hidden = this.log.childElementCount + this.unsent.size > 0;
    if (news.state !== "working") this.person.hidden = news.state !== "idle";
    if (this.isTroubled) this.problem("");
    this.isTroubled = false;
    this.countUnread();
    if (news.state !== "idle") this.connection?.goLive(); // A reply is due, whether or not the panel is open.
    if (!isFollowing || this.scroller.scrollHeight === scrollHeight) return;
    this.scrollToEnd();
    // A long answer is read from its start.
    if (added.length && !news.reset) this.scroller.scrollTop = Math.min(this.scroller.scrollTop, added.at(-1).offsetTop - 12);
  }

  showMessages({ reset, messages }) {
    // History is not news, so a screen reader is not made to read it all out.
    this.log.setAttribute("aria-live", reset && messages.length > 1 ? "off" : "polite");
    if (reset) {
      this.log.replaceChildren();
      this.replies = [];
    }
    return messages.map((message) => {
      this.settle(message.client_id);
      if (message.role !== "user") this.replies.push(message.created_at);
      return this.log.appendChild(messageElement(message, this.look, (frame) => this.act(frame)));
    });
  }

  // The server gives a stage's name, never any of the draft. One with no wording leaves the last in place.
  progress(stage) {
    const { texts, state, backAt } = this;
    if (state !== "working") this.stage = "working";
    else if (["retrieve", "draft", "repair", "verify"].includes(stage)) this.stage = stage;
    const back = backAt && state !== "working" ? ` · ${fill(texts.backAt, { time: when(backAt, this.language) })}` : "";
    this.status.className = `status ${state}`;
    setText(this.status, state === "idle" ? "" : texts[state === "working" ? this.stage : state] + back);
  }

  // `reply` is the server's refusal, or nothing if it cannot be reached.
  trouble(reply) {
    if (reply?.detail && !this.isTroubled && reply.code !== "identity-required") console.warn(`Tenet: ${reply.detail}`);
    if (reply?.status === 401) {
      this.connection.cursor = "";
      this.update(NO_NEWS);
    }
    const why = { "identity-required": "signIn", "identity-refused": "signInAgain", "rate-limited": "tooFast" }[reply?.code];
    this.problem(this.texts[why ?? (reply ? "unavailable" : "reconnecting")]);
    this.isTroubled = true;
  }

  problem(text) {
    setText(this.banner, text);
  }

  countUnread() {
    const latest = this.replies.at(-1) ?? "";
    this.read = [this.read ?? "", this.connection?.stored()?.read ?? "", this.panel.open ? latest : ""].sort().at(-1);
    if (this.panel.open && latest) this.connection?.store({ read: this.read });
    const count = this.replies.filter((moment) => moment > this.read).length;
    const unread = count ? fill(this.texts.unread, { count }) : "";
    this.badge.hidden = !count;
    setText(this.badge, count > 9 ? "9+" : String(count));
    setText(this.announcer, unread);
    this.launcher.setAttribute("aria-label", [this.texts.open, unread].filter(Boolean).join(". "));
  }

  settle(clientId) {
    this.unsent.get(clientId)?.remove();
    this.unsent.delete(clientId);
  }

  fitInput() {
    this.input.style.height = "auto";
    if (this.input.value) this.input.style.height = `${this.input.scrollHeight + 2}px`;
  }

  // A phone's keyboard covers the bottom of the page without making it any shorter.
  fitKeyboard({ height, offsetTop, scale }) {
    const isCovered = scale === 1 && height < innerHeight - 1;
    this.frame.style.setProperty("--seen-height", isCovered ? `${height}px` : "100%");
    this.frame.style.setProperty("--seen-top", `${isCovered ? offsetTop : 0}px`);
  }

  scrollToEnd() {
    this.scroller.scrollTop = this.scroller.scrollHeight;
  }
}
