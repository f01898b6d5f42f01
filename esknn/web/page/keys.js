// Keyboard shortcuts, and the sheet that lists them.

import { h } from "./dom.js";
import { ask } from "./notices.js";
import { isBusy } from "./session.js";
import { t } from "./wording.js";

// Safari ends a composition before it reports the Enter that ended it, but still gives that key the code 229.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;
export const isTyping = (event) => event.target.matches?.("textarea, input:not([type=checkbox])");

const REPEATABLE = ["j", "k", "ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "PageUp", "PageDown"];

/** `shortcuts()` gives a list of `{keys, labels, help, run}`, where `run` gets the position of the key in `keys`. */
export function listen(shortcuts) {
  document.addEventListener("keydown", (event) => {
    if (
      isComposing(event) ||
      event.defaultPrevented ||
      event.altKey ||
      document.querySelector("dialog[open]")
    )
      return;
    const typed = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
    const find = (key) => shortcuts().find(({ keys }) => keys.includes(key));
    // What Shift makes of a digit depends on the keyboard's layout.
    const key = event.shiftKey && !find(typed) ? `Shift+${event.code}` : typed;
    if (event.ctrlKey || event.metaKey) {
      if (key !== "Enter") return;
    } else if (isTyping(event) ? key !== "Escape" : key === "Enter" && event.target.matches("button")) return;
    const shortcut = find(key);
    if (!shortcut) return;
    event.preventDefault();
    if (!event.repeat || (REPEATABLE.includes(key) && !isBusy())) shortcut.run(shortcut.keys.indexOf(key));
  });
  // A click leaves no focus on a button, where it would catch the next Enter.
  document.addEventListener("mousedown", (event) => {
    if (event.target.closest("button") && !event.target.closest("dialog")) {
      event.preventDefault();
      document.activeElement.blur();
    }
  });
}

/** For a pair of keys that scroll up and down. */
export const scroller = (selector) => (isDown) => {
  for (const text of document.querySelectorAll(selector))
    text.scrollBy(0, (text.clientHeight / 3) * (isDown ? 1 : -1));
};

export function showHelp(shortcuts) {
  const rows = shortcuts.map(({ keys, labels, help }) => [
    h(
      "dt",
      {},
      (labels ?? keys).map((key) => h("kbd", {}, key.length === 1 ? key.toUpperCase() : key)),
    ),
    h("dd", {}, t(help)),
  ]);
  ask(t("keys"), h("dl", {}, rows), ["close"]);
}
