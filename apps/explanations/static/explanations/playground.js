// Enter asks, as in the widget, and a question is not sent twice while its turn runs.
(() => {
  const form = document.getElementById("playground");
  const status = form.querySelector("[role=status]");
  form.elements.question.focus({ preventScroll: true });
  form.elements.question.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    if (status.textContent) event.preventDefault();
    status.textContent = status.dataset.working;
  });
  addEventListener("pageshow", () => (status.textContent = ""));
})();
