// Keyboard shortcuts, and the sheet that lists them.

import { h } from "./dom.js";
import { ask } from "./notices.js";
import { isBusy } from "./session.js";
import { t } from "./wording.js";

// Safari ends a composition before it reports the Enter that ended it, but still gives that key the code 229.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;
export const isTyping = (event) => event.target.matches?.("textarea, input:not([type=checkbox])");

const REPEATABLE = ["j", "k", "ArrowLeft", "ArrowRight"];

/** `shortcuts()` gives a list of `{keys, label, help, run}`, where `run` gets the position of the key in `keys`. */
export function listen(shortcuts) {
  document.addEventListener("keydown", (event) => {
    if (isComposing(event) || event.defaultPrevented || event.altKey || document.querySelector("dialog[open]")) return;
    const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
    if (event.ctrlKey || event.metaKey) {
      if (key !== "Enter") return;
    } else if (isTyping(event) ? key !== "Escape" : key === "Enter" && event.target.matches("button")) return;
    const shortcut = shortcuts().find(({ keys }) => keys.includes(key));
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

export function showHelp(shortcuts) {
  const rows = shortcuts.map(({ keys, labels, help }) => [
    h("dt", {}, (labels ?? keys).map((key) => h("kbd", {}, key.length === 1 ? key.toUpperCase() : key))),
    h("dd", {}, t(help)),
  ]);
  ask(t("keys"), h("dl", {}, rows), ["close"]);
}
