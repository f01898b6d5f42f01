// The list of articles to review. Only the rows in sight are drawn, so its length does not matter.

import { call } from "./api.js";
import { $, chips, fill, h } from "./dom.js";
import { t } from "./wording.js";

// As in views.css.
const ROW_HEIGHT = 78;

/** Entries have `heading`, `categories` and `confirmed`. Those that were pasted or opened have no `position`. */
export const queue = { entries: [], current: null, order: "input", open: null };
const list = $("queue");
const frame = list.parentElement;

export async function loadQueue(order) {
  const known = new Map(queue.entries.map((entry) => [entry.position, entry]));
  const listed = (await call(`queue?order=${order}`)).map((entry) =>
    Object.assign(known.get(entry.position) ?? {}, entry),
  );
  queue.entries = [...queue.entries.filter((entry) => entry.position === undefined), ...listed];
  queue.order = order;
}

export const beside = (step) => queue.entries[queue.entries.indexOf(queue.current) + step];

/** The first unconfirmed entry of the server's after `entry`, going round the end. */
export function nextWaiting(entry) {
  const at = queue.entries.indexOf(entry);
  const waits = (one) => !one.confirmed && one.position !== undefined;
  return queue.entries.slice(at + 1).find(waits) ?? queue.entries.find(waits);
}

export function drawQueue() {
  const listed = queue.entries.filter((entry) => entry.position !== undefined);
  const done = listed.filter((entry) => entry.confirmed).length;
  $("queue-tools").hidden = !listed.length;
  $("queue-count").textContent = listed.length
    ? `${done.toLocaleString()} / ${listed.length.toLocaleString()}`
    : "";
  Object.assign($("queue-progress"), { max: listed.length || 1, value: done });
  for (const order of ["input", "unsure"]) $(`order-${order}`).ariaPressed = order === queue.order;
  list.style.height = `${queue.entries.length * ROW_HEIGHT}px`;
  drawRows();
}

export function revealCurrent() {
  const top = queue.entries.indexOf(queue.current) * ROW_HEIGHT;
  // The next row shows too, and if there is room the previous one.
  const most = frame.clientHeight >= 3 * ROW_HEIGHT ? top - ROW_HEIGHT : top;
  frame.scrollTop = Math.min(Math.max(frame.scrollTop, top + 2 * ROW_HEIGHT - frame.clientHeight), most);
  drawRows();
}

function drawRows() {
  const first = Math.max(Math.floor(frame.scrollTop / ROW_HEIGHT) - 3, 0);
  const shown = queue.entries.slice(first, first + Math.ceil(innerHeight / ROW_HEIGHT) + 6);
  list.style.paddingTop = `${first * ROW_HEIGHT}px`;
  const row = (entry, index) =>
    h(
      entry.confirmed ? "button.done" : "button",
      {
        "aria-current": String(entry === queue.current),
        "data-key": first + index,
        onclick: () => queue.open(entry),
      },
      h("span.state", { role: "img", "aria-label": entry.confirmed && t("confirmed", entry.categories) }),
      h("span.heading", { lang: "ja" }, entry.heading || t("untitled")),
      chips(entry.categories, () => entry.confirmed),
    );
  const isIdle = queue.entries.length === 1 && !queue.entries[0].heading;
  fill(
    list,
    shown.map((entry, index) => h("li", {}, row(entry, index))),
    isIdle && h("li.empty", {}, t("emptyQueue")),
  );
}

frame.onscroll = drawRows;
