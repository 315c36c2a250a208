// Sends each file in a request of its own, so that one that is refused does not hold up the rest.
const uploader = document.getElementById("uploader");
const form = uploader.closest("form");
const [filesInput, folderInput] = uploader.querySelectorAll("input[type=file]");
const [notice, meter, refusals] = ["[role=status]", ".tenet-meter", "ul"].map((part) => uploader.querySelector(part));
const words = uploader.dataset;
let chosen = [];

function choose(files, skipped = 0) {
  chosen = files;
  filesInput.required = !files.length;
  notice.textContent = `${words.chosen} ${files.length}.` + (skipped ? ` ${words.skipped} ${skipped}.` : "");
  refusals.replaceChildren();
}

filesInput.addEventListener("change", () => choose([...filesInput.files]));
folderInput.addEventListener("change", () => {
  const endings = filesInput.accept.split(",");
  const shown = [...folderInput.files].filter((file) => !/(^|\/)(\.|~\$)/.test(file.webkitRelativePath));
  const readable = shown.filter((file) => endings.some((ending) => file.name.toLowerCase().endsWith(ending)));
  filesInput.value = "";
  choose(readable, shown.length - readable.length);
});

function send(file, onProgress) {
  if (file.size > Number(words.limit)) return [words.tooLarge];
  const body = new FormData(form);
  body.set(filesInput.name, file, file.name);
  body.set("folder", file.webkitRelativePath.slice(0, -file.name.length));
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onloadend = () => resolve(request.response?.errors ?? [words.notSent]);
    request.send(body);
  });
}

form.addEventListener("submit", async (event) => {
  if (!chosen.length) return;
  event.preventDefault();
  const [files, button] = [chosen, form.querySelector("[type=submit]")];
  button.disabled = true;
  meter.hidden = false;
  refusals.replaceChildren();
  for (const [done, file] of files.entries()) {
    const path = file.webkitRelativePath || file.name;
    notice.textContent = `${done + 1} / ${files.length}: ${path}`;
    const errors = await send(file, (share) => (meter.firstChild.style.width = `${(100 * (done + share)) / files.length}%`));
    if (errors.length) refusals.appendChild(document.createElement("li")).textContent = `${path}: ${errors.join(" ")}`;
  }
  if (!refusals.children.length) return location.assign(new URL("../../", form.action));
  notice.textContent = words.finished;
  meter.hidden = true;
  button.disabled = false;
});
