// The member's choices: alerts by email on the server, and all others in this browser.

import { request } from "./server.js";

for (const box of document.querySelectorAll("#desk [data-setting]")) {
  const key = `tenet.${box.dataset.setting}`;
  box.checked = Boolean(localStorage[key]);
  box.addEventListener("change", async () => {
    if (box.checked && box.dataset.setting === "notify" && (await window.Notification?.requestPermission()) !== "granted") {
      box.checked = false;
      complain(box.dataset.refused);
    }
    if (box.checked && box.dataset.setting === "sound") document.dispatchEvent(new Event("tenet:try-sound"));
    localStorage[key] = box.checked ? "on" : "";
  });
}

const alerts = document.getElementById("alerts");
alerts?.addEventListener("change", ({ target }) => {
  if (target.name !== "email") return;
  request(alerts.dataset.url, { email: target.value }).then(() => complain(""), (error) => complain(error.message));
});

function complain(text) {
  alerts.querySelector(".desk-fault").textContent = text;
}
