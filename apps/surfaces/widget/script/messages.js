// One message, with its citations and thumbs.

const TAGS = new Set("p ul ol li blockquote strong em s code pre table thead tbody tr th td".split(" "));

function messageElement(message, { texts, language }, giveThumb) {
  const { role, text, markup, author, created_at, citations = [] } = message;
  const sources = new Map(citations.map((cited) => [String(cited.number), sourceElement(cited, texts)]));
  const who = author || texts[role === "user" ? "you" : role === "staff" ? "staff" : "assistant"];
  const time = created_at && element("time", { datetime: created_at }, ` · ${when(created_at, language)}`);
  const body = markup ? markup.map((node) => build(node, sources, texts)) : [text];
  return element("div", { class: `message ${role}` },
    element("p", { class: role === "user" ? "unseen" : "author" }, who, time),
    element("div", { class: "bubble", dir: "auto" }, ...body),
    ...sources.values(),
    sources.size && thumbs(message, texts, giveThumb));
}

// The server has parsed the Markdown. Only these tags, attributes and kinds of address are made of it.
function build(node, sources, texts) {
  if (typeof node === "string") return node;
  const [tag, { href, value }, ...rest] = node;
  if (tag === "cite") return marker(rest[0], sources.get(rest[0]), texts);
  const children = rest.map((child) => build(child, sources, texts));
  if (tag === "a" && /^(https?:\/\/|mailto:|tel:)/i.test(href)) return link(href, ...children);
  return element(TAGS.has(tag) ? tag : "span", value ? { value } : {}, ...children);
}

function marker(number, source, texts) {
  if (!source) return `[${number}]`;
  const onclick = () => {
    source.open = true;
    source.firstChild.focus({ preventScroll: true });
    source.scrollIntoView({ block: "nearest" });
  };
  return button({ class: "marker", "aria-label": fill(texts.source, { number }), onclick }, number);
}

function sourceElement({ number, title, url, page, quote }, texts) {
  const name = [title || fill(texts.source, { number }), page && fill(texts.page, { page })].filter(Boolean).join(", ");
  return element("details", {},
    element("summary", {}, element("b", {}, String(number)), " ", element("span", { dir: "auto" }, name), icon("chevron")),
    element("blockquote", { dir: "auto" }, quote),
    /^https?:\/\//i.test(url ?? "") && link(url, texts.read));
}

function thumbs(message, texts, giveThumb) {
  let stored = message.thumb;
  const show = (thumb) => [true, false].forEach((each, at) => pair[at].setAttribute("aria-pressed", thumb === each));
  const pair = [true, false].map((helpful) => iconButton("thumb", helpful ? texts.helpful : texts.unhelpful, {
    onclick: async () => {
      show(helpful);
      if (await giveThumb({ type: "thumb", message_id: message.id, helpful })) stored = helpful;
      show(stored);
    },
  }));
  show(stored);
  return element("div", { class: "thumbs" }, ...pair);
}

// In the visitor's own time zone, with the day unless it is today.
function when(moment, language) {
  const date = new Date(moment);
  const day = date.toDateString() === new Date().toDateString() ? {} : { weekday: "short", day: "numeric", month: "short" };
  const region = navigator.languages.find((tag) => tag.startsWith(language));
  return date.toLocaleString(region ?? language, { ...day, hour: "numeric", minute: "2-digit" });
}
