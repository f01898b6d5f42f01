// Passing messages, and questions that wait for an answer.

import { $, fill, h } from "./dom.js";
import { t } from "./wording.js";

const TOAST_MILLISECONDS = 6000;
let fading;

export function toast(message, { undo, isError = false } = {}) {
  const button = undo && h("button.plain", { onclick: undo }, t("undo"), h("kbd", {}, "U"));
  fill($("toast"), h(isError ? "p.error" : "p", {}, h("span", {}, message), button));
  clearTimeout(fading);
  fading = setTimeout(() => fill($("toast")), TOAST_MILLISECONDS * (isError ? 3 : 1));
}

/** Resolves to the chosen one of `answers`, which are keys of the wording, or to "" on Esc. Enter gives the first. */
export function ask(heading, content, answers) {
  const dialog = $("dialog");
  const buttons = answers.map((value, index) => h(index ? "button" : "button.primary", { value }, t(value)));
  const title = h("h2", { id: "dialog-heading" }, heading);
  fill(dialog, h("form", { method: "dialog" }, title, content, h("footer", {}, buttons)));
  dialog.returnValue = "";
  dialog.showModal();
  (dialog.querySelector("input") ?? buttons[0]).focus({ preventScroll: true });
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }),
  );
}
