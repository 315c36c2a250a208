// Everything is built with DOM calls and a constructed style sheet. So no text is ever parsed as HTML,
// and the page's policy needs no 'unsafe-inline' and no Trusted Types policy.

const ICONS = {
  chat: "M21 11.5a8.5 8 0 0 1-12.3 7.2L3.5 20l1.5-4.4A8.5 8 0 1 1 21 11.5z",
  close: "M6 6l12 12M18 6L6 18",
  send: "M12 19V5M6 11l6-6 6 6",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20.5a8 7 0 0 1 15 0",
  thumb: "M7 11v9H4v-9zM7 11l4-8c2 0 3 1.5 2.5 3.5L13 9h5a2 2 0 0 1 2 2.4l-1.3 7A2 2 0 0 1 16.7 20H7",
  star: "M12 3l2.8 5.8 6.2.9-4.5 4.4 1 6.2-5.5-3-5.5 3 1-6.2L3 9.7l6.2-.9z",
  chevron: "M7 10l5 5 5-5",
};

function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

const button = (attributes, ...children) => element("button", { type: "button", ...attributes }, ...children);

const iconButton = (name, label, attributes) => button({ "aria-label": label, title: label, ...attributes }, icon(name));

const link = (href, ...children) => element("a", { href, target: "_blank", rel: "noopener noreferrer" }, ...children);

const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);

// A screen reader reads a live region out again whenever it is written to.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const onSubmit = (handle) => (event) => {
  event.preventDefault();
  handle();
};
