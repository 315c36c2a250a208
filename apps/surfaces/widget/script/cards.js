// The two things that the widget asks for. Each card keeps what is typed in it while updates come and go.

function emailCard(texts, send) {
  const input = element("input", { type: "email", required: "", maxlength: 254, autocomplete: "email",
    placeholder: texts.email, "aria-label": texts.email });
  const note = element("p", { role: "status", tabindex: -1 });
  let [isChanging, latest] = [false, {}];
  const save = async () => {
    if (!(await send({ type: "email", address: input.value }))) return;
    isChanging = false;
    show(latest);
    note.focus();
  };
  const form = element("form", { onsubmit: onSubmit(save) }, input, element("button", { class: "filled" }, texts.emailSave));
  const change = button({ class: "quiet", onclick: () => {
    [isChanging, input.value] = [true, latest.email];
    show(latest);
    input.focus();
  } }, texts.emailChange);
  const node = element("div", { class: "card email", hidden: "" }, note, form, change);

  function show(update) {
    const { email, may_leave_email } = (latest = update);
    node.hidden = !email && !may_leave_email;
    form.hidden = !may_leave_email || (!!email && !isChanging);
    change.hidden = !may_leave_email || !form.hidden;
    setText(note, !form.hidden ? texts.emailOffer : email ? fill(texts.emailLeft, { address: email }) : "");
  }
  return { node, show };
}

function ratingCard(texts, send) {
  const note = element("p", { role: "status", tabindex: -1 }, texts.rate);
  const input = element("input", { maxlength: 2000, required: "", placeholder: texts.comment, "aria-label": texts.comment });
  let chosen;
  const rate = (rating) => send({ type: "rating", rating, comment: form.hidden ? input.value : "" });
  const stars = [1, 2, 3, 4, 5].map((rating) => iconButton("star", fill(texts.stars, { rating }), {
    onclick: async () => {
      if (!(await rate(rating)) || input.value) return;
      form.hidden = false;
      node.scrollIntoView({ block: "nearest" });
    },
  }));
  const comment = async () => {
    form.hidden = true;
    form.hidden = await rate(chosen);
    (form.hidden ? note : input).focus();
  };
  const form = element("form", { hidden: "", onsubmit: onSubmit(comment) }, input,
    element("button", { class: "filled" }, texts.sendComment));
  const node = element("div", { class: "card rating", hidden: "" }, note,
    element("div", { class: "stars", role: "group", "aria-label": texts.rate }, ...stars), form);

  function show({ may_rate, rating }) {
    node.hidden = !may_rate;
    chosen = rating;
    setText(note, rating ? texts.rated : texts.rate);
    stars.forEach((star, at) => {
      star.classList.toggle("lit", at < rating);
      star.setAttribute("aria-pressed", at + 1 === rating);
    });
  }
  return { node, show };
}
