// The desk. The server draws the queue and the conversation, and this keeps them up to date.

import { chooseMode, forgetTyped, keepTyped, sendTyped, showComposer } from "./composer.js";
import { listenForKeys } from "./keys.js";
import { morph } from "./morph.js";
import "./preferences.js";
import { Gone, Refusal, request, say } from "./server.js";
import { showTimes } from "./times.js";

const find = (id) => document.getElementById(id);
const thread = () => document.querySelector(".desk-thread");
const desk = find("desk");
const wanted = { pane: find("pane").dataset.url, view: find("queue")?.dataset.view, limit: "" };
let chosen = new URLSearchParams(location.search).get("handoff");
let chosenPlace = 0;
const pressed = new Set();
let acting = Promise.resolve();

/** Fetches a part again. Calls that come while it is on its way make one more fetch, not many. */
function refresher(urlOf, show, showGone) {
  let running, isStale;
  async function run() {
    while (isStale) {
      isStale = false;
      const url = urlOf();
      if (!url) return;
      try {
        const template = Object.assign(document.createElement("template"), { innerHTML: await request(url) });
        if (url === urlOf()) show(template.content.firstElementChild);
      } catch (error) {
        if (error instanceof Gone && showGone && url === urlOf()) showGone(error.message);
        else if (error instanceof Refusal || url !== find("pane").dataset.url) say(error.message, { isFault: true });
      }
    }
  }
  return () => {
    isStale = true;
    return (running ??= run().finally(() => (running = null)));
  };
}

const refreshQueue = refresher(
  () => find("queue") && `${find("queue").dataset.url}?${new URLSearchParams({ view: wanted.view, q: find("search").value, limit: wanted.limit })}`,
  (fresh) => {
    update(find("queue"), fresh);
    markChosen();
  },
);

const refreshPane = refresher(
  () => wanted.pane,
  (fresh) => {
    const before = thread();
    const height = before?.scrollHeight;
    const wasAtEnd = before && height - before.scrollTop - before.clientHeight < 60;
    update(find("pane"), fresh);
    showComposer();
    if (before !== thread()) scrollToQuestion();
    else if (wasAtEnd && thread().scrollHeight !== height) scrollToEnd();
  },
  clearPane,
);

/** Its customer was erased, or it is closed to this member now, so nothing of it may stay. */
function clearPane(reason) {
  if (wanted.pane === find("pane").dataset.url) forgetTyped();
  const empty = Object.assign(document.createElement("section"), { id: "pane", className: "desk-empty" });
  empty.append(Object.assign(document.createElement("p"), { role: "status", textContent: reason }));
  find("pane").replaceWith(empty);
  wanted.pane = chosen = null;
  if (!find("queue")) return;
  desk.classList.add("at-queue");
  remember();
}

function update(current, fresh) {
  const focused = document.activeElement;
  showTimes(fresh);
  morph(current, fresh);
  if (document.activeElement !== focused) (focused.isConnected ? focused : thread())?.focus({ preventScroll: true });
}

function scrollToEnd() {
  thread()?.scrollTo(0, thread().scrollHeight);
}

/** To the end, but not past the customer's last message while that waits for a reply. */
function scrollToQuestion() {
  const last = [...document.querySelectorAll(".desk-message:is(.user, .staff)")].at(-1);
  if (last?.matches(".user") && find("pane").dataset.handoff) thread().scrollTo(0, last.offsetTop - 16);
  else scrollToEnd();
}

const rows = () => [...document.querySelectorAll(".desk-row")];

function markChosen() {
  rows().forEach((row, place) => {
    row.ariaCurrent = row.dataset.handoff === chosen ? "true" : null;
    if (row.ariaCurrent) chosenPlace = place;
  });
}

function remember() {
  const state = Object.entries({ view: wanted.view, q: find("search").value, handoff: chosen });
  history.replaceState(null, "", `?${new URLSearchParams(state.filter(([, value]) => value))}`);
}

async function choose(row) {
  chosen = row.dataset.handoff;
  wanted.pane = row.dataset.url;
  markChosen();
  remember();
  await refreshPane();
  desk.classList.toggle("at-queue", !wanted.pane);
  scrollToQuestion();
}

function step(by) {
  const all = rows();
  // Once the chosen one has left the list, the next has moved up into its place.
  const place = all.some((row) => row.ariaCurrent) ? chosenPlace + by : chosenPlace + Math.min(by, 0);
  const row = all[Math.max(0, Math.min(place, all.length - 1))];
  row?.focus();
  row?.click();
}

function showList(changes) {
  Object.assign(wanted, { limit: "" }, changes);
  if (!changes.limit) chosenPlace = 0;
  remember();
  refreshQueue();
}

async function post(fields, { url, handoff, draft } = find("pane").dataset) {
  try {
    const done = await request(url, { handoff, ...fields, draft: fields.draft || draft });
    say(done.notice, { link: done.link, linkText: done.link_text });
    return true;
  } catch (error) {
    say(error.message, { isFault: true });
    return false;
  } finally {
    refreshQueue();
  }
}

/** Presses are carried out in order, each on what was shown at the time. A double click counts once. */
function press(button) {
  const shown = { ...find("pane").dataset };
  // While another conversation is on its way, a key would act on the one that is being left.
  if (wanted.pane !== shown.url) return;
  const filled = [button, ...(button.closest("[data-fields]")?.querySelectorAll("input, textarea") ?? [])].filter((each) => each.name);
  const fields = { action: button.dataset.action, ...Object.fromEntries(filled.map((each) => [each.name, each.value])) };
  const key = JSON.stringify([fields, shown]);
  if (pressed.has(key)) return;
  pressed.add(key);
  acting = acting.then(() => post(fields, shown));
  acting.then(refreshPane).then(() => pressed.delete(key));
}

desk.addEventListener("click", (event) => {
  const target = event.target.closest("a, button");
  if (!target || (target.href && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
  const { action, mode, opens, view, limit, handoff } = target.dataset;
  if (view || handoff) event.preventDefault();
  if (action) press(target);
  else if (mode) chooseMode(target.dataset);
  else if (opens) find(opens).showModal();
  else if (view) showList({ view });
  else if (limit) showList({ limit });
  else if (handoff) choose(target);
  else if (target.id === "back") desk.classList.add("at-queue");
  else if (target.id === "show-details") desk.classList.toggle("details-toggled");
});

let searching;
desk.addEventListener("input", ({ target }) => {
  if (target.id === "text") keepTyped();
  if (target.id !== "search") return;
  clearTimeout(searching);
  searching = setTimeout(() => showList({}), 250);
});

desk.addEventListener("submit", async (event) => {
  if (event.target.id !== "composer") return;
  event.preventDefault();
  await sendTyped(post);
  await refreshPane();
  scrollToEnd();
});

document.addEventListener("tenet:changed", ({ detail: conversations }) => {
  refreshQueue();
  if (!conversations || conversations.includes(find("pane").dataset.conversation)) refreshPane();
});

// The socket tells only of conversations that have an open handoff.
setInterval(() => document.hidden || find("pane").dataset.handoff || refreshPane(), 5000);
setInterval(() => showTimes(desk), 15_000);
listenForKeys({ j: () => step(1), k: () => step(-1), "?": () => find("shortcuts").showModal() });

desk.classList.toggle("at-queue", !wanted.pane);
showTimes(desk);
markChosen();
showComposer();
// The page is hidden until Unfold's own script has run, and until then it cannot be scrolled.
new ResizeObserver((_, observer) => {
  if (!desk.clientHeight) return;
  observer.disconnect();
  document.fonts.ready.then(scrollToQuestion);
}).observe(desk);
