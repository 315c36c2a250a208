// Draws the real widget, with no connection, from the settings as they are being typed.
(() => {
  "use strict";
  const [form, box, language, problem, color] =
    ["widget-settings", "widget-preview", "preview-language", "widget-problem", "id_color"].map((id) => document.getElementById(id));
  const widget = box.appendChild(document.createElement("tenet-widget"));
  let asked = 0;
  let timer;

  async function refresh() {
    const mine = ++asked;
    const body = new FormData(form);
    body.set("language", language.value);
    const look = await fetch(box.dataset.url, { method: "POST", body }).then((reply) => reply.json()).catch(() => ({}));
    if (mine !== asked) return;
    problem.textContent = look.detail ?? "";
    if (!look.texts) return;
    picker.value = look.colors.accent;
    widget.draw(look);
    widget.panel.style.animation = "none";
    widget.panel.open = widget.launcher.hidden = true;
  }

  const picker = Object.assign(document.createElement("input"), { type: "color", ariaLabel: box.dataset.picker });
  picker.addEventListener("input", () => (color.value = picker.value));
  const pair = Object.assign(document.createElement("div"), { className: "surface-color" });
  color.replaceWith(pair);
  pair.append(picker, color);

  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, 250);
  });
  language.addEventListener("change", refresh);
  refresh();
})();
