// Requests, and the notice that says how they went.

const desk = document.getElementById("desk");
const notice = document.getElementById("notice");
let hiding;

export class Refusal extends Error {}
export class Gone extends Refusal {}

export async function request(url, fields) {
  const posting = fields && { method: "POST", body: new URLSearchParams(fields), headers: { "X-CSRFToken": desk.dataset.csrf } };
  let response, body;
  try {
    response = await fetch(url, { ...posting, signal: AbortSignal.timeout(20_000) });
    body = await (response.headers.get("Content-Type") === "application/json" ? response.json() : response.text());
  } catch {
    throw new Error(desk.dataset.offline);
  }
  if (response.ok && !response.redirected) return body;
  if (body.error) throw new Refusal(body.error);
  if (response.redirected || response.status === 403) throw new Refusal(desk.dataset.loggedOut);
  throw response.status === 404 ? new Gone(desk.dataset.gone) : new Error(desk.dataset.offline);
}

export function say(text, { isFault = false, link = "", linkText = "" } = {}) {
  clearTimeout(hiding);
  notice.classList.toggle("fault", isFault);
  notice.replaceChildren(...(text ? [text] : []));
  if (link) notice.append(" ", Object.assign(document.createElement("a"), { href: link, textContent: linkText }));
  hiding = setTimeout(() => notice.replaceChildren(), isFault || link ? 15_000 : 4000);
}
