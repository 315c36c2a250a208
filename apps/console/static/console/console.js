// The shell's few behaviours: local times, menus that close, copy buttons, and the current page kept in view.
document.cookie = `tenet_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/admin/; max-age=31536000; samesite=lax`;

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".tenet-menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(code.textContent);
  else document.execCommand("copy");
  button.textContent = button.dataset.copied;
}

document.addEventListener("click", (event) => {
  closeMenus(event.target);
  if (event.target.matches("[data-copied]")) copy(event.target).catch(() => {}); // It stays selected.
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  event.target.closest?.(".tenet-menu")?.querySelector("summary").focus();
  closeMenus(null);
});

addEventListener("load", () => {
  const pages = document.querySelector(".tenet-nav-pages");
  const current = pages?.querySelector("[aria-current]");
  if (current && current.offsetTop + current.offsetHeight > pages.clientHeight) {
    pages.scrollTop = current.offsetTop - pages.clientHeight / 2;
  }
});

// <div data-refresh="SECONDS" data-parts="SELECTOR"> keeps those parts of the page, which have ids, up to date.
async function refresh(selector) {
  const response = await fetch(location.href);
  if (response.redirected) return location.reload(); // The session has ended.
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll(selector)) {
    const now = fresh.getElementById(part.id);
    if (response.ok && !now) return location.reload();
    if (now && !part.contains(document.activeElement) && !now.isEqualNode(part)) part.replaceWith(now);
  }
}

addEventListener("load", () => {
  const { refresh: seconds, parts } = document.querySelector("[data-refresh][data-parts]")?.dataset ?? {};
  const again = () => document.hidden || refresh(parts).catch(() => {}); // The next one may get through.
  if (!seconds) return;
  setInterval(again, seconds * 1000);
  document.addEventListener("visibilitychange", again);
});
