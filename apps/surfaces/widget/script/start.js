// Reads the script tag, puts the widget on the page, and offers `window.Tenet`.

async function start({ src, dataset }) {
  const widget = document.createElement("tenet-widget");
  const connection = (widget.connection = new Connection(new URL(src).origin, dataset.widget, widget));
  window.Tenet = Object.fromEntries(
    ["open", "close", "identify", "logout"].map((name) => [name, (argument) => void widget[name](argument)]));
  widget.identify(dataset.identity);
  dispatchEvent(new Event("tenet:ready"));

  const languages = [dataset.language, document.documentElement.lang, ...navigator.languages].filter(Boolean);
  let look;
  for (let failures = 1; !(look = await connection.appearance(languages).catch(() => null)); failures++) {
    if (failures === 1) console.warn(`Tenet: cannot reach ${connection.url}. A content security policy must allow it in connect-src.`);
    await new Promise((resolve) => setTimeout(resolve, backOff(failures, 300) * 1000));
  }
  if (!look.texts) return console.warn(`Tenet: ${look.detail}`);
  if (!document.body) await new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
  widget.draw(look);
  document.body.append(widget);
  for (const type of ["resize", "scroll"]) visualViewport.addEventListener(type, () => widget.fitKeyboard(visualViewport));
  if (widget.wantsOpen) widget.open();
  else if (connection.stored()) connection.sync(); // Someone who has chatted before may have a reply waiting.
}

if (!customElements.get("tenet-widget")) {
  customElements.define("tenet-widget", TenetWidget);
  const tag = document.currentScript;
  if (tag.dataset.widget) start(tag);
  else if (!("preview" in tag.dataset)) console.error("Tenet: the script tag needs data-widget. Copy the tag from the console.");
}
