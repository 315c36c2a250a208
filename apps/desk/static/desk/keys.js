// A shortcut presses whatever has its `data-key`. Those that a stray letter must not set off need Alt.

export function listenForKeys(own) {
  document.addEventListener("keydown", (event) => {
    if (event.isComposing || event.defaultPrevented) return;
    const dialog = document.querySelector("dialog[open]");
    if (dialog) return moveWithin(dialog, event);
    if (event.target.matches("input, textarea, select")) return inField(event);
    if (event.ctrlKey || event.metaKey || localStorage["tenet.no-shortcuts"]) return;
    const key = nameOf(event);
    const target = document.querySelector(`#desk [data-key="${CSS.escape(key)}"]`);
    if (!own[key] && (!target || event.repeat)) return;
    event.preventDefault();
    if (own[key]) own[key]();
    else if (target.matches("input")) target.select();
    else target.click();
  });
}

function nameOf({ key, code, altKey }) {
  // With Option on a Mac, or in another script, the character is not the letter that the help shows.
  const letter = /^[ -~]$/.test(key) ? key : code.replace(/^Key/, "");
  return (altKey ? "alt+" : "") + letter.toLowerCase();
}

function inField(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
  else if (event.key === "Escape") (document.querySelector(".desk-thread") ?? event.target).focus();
  else return;
  if (event.key === "Escape") event.target.blur();
  event.preventDefault();
}

function moveWithin(dialog, event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const choices = [...dialog.querySelectorAll(".desk-choices button")];
  if (!step || !choices.length) return;
  event.preventDefault();
  choices.at((choices.indexOf(event.target) + step) % choices.length).focus();
}
