// Building the page. Strings only ever become text nodes, so nothing that users wrote is read as markup.

export const $ = (id) => document.getElementById(id);

/** `h("li.row", {onclick}, "text", child)`. Attributes and children that are false or null are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

/** Replaces an element's content. If a control with a `data-key` had the focus, its successor gets it. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...present(children));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** Scrolls a list, but never the page, until its current row shows. */
export function reveal(list) {
  const row = list.querySelector("[aria-current=true]")?.getBoundingClientRect();
  const frame = list.getBoundingClientRect();
  if (row) list.scrollTop += Math.min(row.top - frame.top, 0) + Math.max(row.bottom - frame.bottom, 0);
}

export function chips(names, isStressed = () => false) {
  const chip = (name) => h(isStressed(name) ? "span.chip.on" : "span.chip", { lang: "ja" }, name);
  return h("span.chips", {}, names.map(chip));
}

export function bar(share) {
  const filled = h("span");
  filled.style.width = `${Math.max(0, Math.min(share, 1)) * 100}%`;
  return h("span.bar", {}, filled);
}

export const headingOf = (article) => article.title.trim() || article.body.trim().slice(0, 80);
export const factsOf = (article) => [article.date?.slice(0, 10), article.id].filter(Boolean).join(" · ");
export const sameSet = (one, other) =>
  one.length === other.length && one.every((item) => other.includes(item));

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
