// Brings an element up to date in place, so that focus, scrolling, selection and open details all survive.

export function morph(current, fresh) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== fresh.nodeValue) current.nodeValue = fresh.nodeValue;
  } else if (!current.hasAttribute("data-keep")) {
    copyAttributes(current, fresh);
    morphChildren(current, fresh);
  }
}

function copyAttributes(current, fresh) {
  for (const name of new Set([...current.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === current.getAttribute(name)) continue;
    if (value === null) current.removeAttribute(name);
    else current.setAttribute(name, value);
  }
}

function morphChildren(current, fresh) {
  const named = new Map([...current.children].filter((child) => child.id).map((child) => [child.id, child]));
  const unnamed = [...current.childNodes].filter((child) => !child.id);
  const wanted = [...fresh.childNodes].map((child) => {
    const kept = child.id ? named.get(child.id) : unnamed[0]?.nodeName === child.nodeName && unnamed.shift();
    if (!kept) return child;
    morph(kept, child);
    return kept;
  });
  const staying = new Set(wanted);
  for (const child of [...current.childNodes]) if (!staying.has(child)) child.remove();
  // Moving an element would blur and scroll it, so each stays put unless the order has changed.
  let place = current.firstChild;
  for (const child of wanted) {
    while (child.id && child.parentNode === current && place !== child && !place.id) place = place.nextSibling;
    if (child === place) place = place.nextSibling;
    else current.insertBefore(child, place);
  }
}
