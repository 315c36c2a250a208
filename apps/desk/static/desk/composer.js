// What is being typed. It is kept for each conversation, through updates, failures and reloads of the tab.

import { say } from "./server.js";

const desk = document.getElementById("desk");
const find = (id) => document.getElementById(id);
const keyOf = (conversation) => `tenet.typed.${desk.dataset.user}.${conversation}`;
const shown = () => find("pane").dataset;

function load(conversation) {
  return { mode: "reply", reply: "", note: "", edit: "", ...JSON.parse(sessionStorage[keyOf(conversation)] ?? "{}") };
}

function change(conversation, changes) {
  const typed = { ...load(conversation), ...changes };
  if (typed.reply || typed.note || typed.mode !== "reply" || typed.draft) sessionStorage[keyOf(conversation)] = JSON.stringify(typed);
  else sessionStorage.removeItem(keyOf(conversation));
  return typed;
}

export function showComposer() {
  const form = find("composer");
  if (!form) return;
  let typed = load(shown().conversation);
  if (typed.draft && typed.draft !== shown().draft && !form.ariaBusy) {
    const reply = [typed.reply, typed.edit].filter(Boolean).join("\n\n");
    if (typed.edit) say(desk.dataset.draftGone, { isFault: true });
    typed = change(shown().conversation, { reply, edit: "", draft: "", mode: typed.mode === "note" ? "note" : "reply" });
  }
  form.className = `desk-composer ${typed.mode}`;
  form.querySelector("[data-mode=edit]").hidden = !typed.draft;
  for (const tab of form.querySelectorAll("[data-mode]")) tab.ariaPressed = tab.dataset.mode === typed.mode;
  const { label, hint, send } = form.querySelector(`[data-mode=${typed.mode}]`).dataset;
  Object.assign(find("text"), { ariaLabel: label, placeholder: label });
  if (find("text").value !== typed[typed.mode]) find("text").value = typed[typed.mode];
  // The page comes with both disabled, since words typed before this script has run would be lost.
  find("text").disabled = find("send").disabled = false;
  find("hint").textContent = hint;
  find("send").textContent = send;
}

export function chooseMode({ mode, text }) {
  const { conversation, draft } = shown();
  const startsEditing = mode === "edit" && load(conversation).draft !== draft;
  change(conversation, { mode, ...(startsEditing && { draft, edit: text }) });
  showComposer();
  find("text").focus();
}

export function keepTyped() {
  const { conversation } = shown();
  change(conversation, { [load(conversation).mode]: find("text").value });
}

export function forgetTyped() {
  sessionStorage.removeItem(keyOf(shown().conversation));
}

export async function sendTyped(post) {
  const { conversation } = shown();
  const { mode, draft, attempt, [mode]: text } = load(conversation);
  const form = find("composer");
  if (!text.trim() || form.ariaBusy) return;
  // The same words keep their id until they are known to have arrived, so a second try cannot double them.
  const id = attempt?.text === text ? attempt.id : crypto.getRandomValues(new Uint32Array(4)).join("-");
  change(conversation, { attempt: { text, id } });
  form.ariaBusy = "true";
  if (await post({ action: mode, text, client_id: id, draft })) {
    const now = load(conversation)[mode];
    const rest = now.startsWith(text) ? now.slice(text.length).trimStart() : now;
    change(conversation, { [mode]: rest, attempt: null, ...(mode === "edit" && !rest && { draft: "", mode: "reply" }) });
  }
  form.ariaBusy = null;
  showComposer();
}
