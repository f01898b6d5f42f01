// Finding any category by typing, or creating one.

import { $, fill, h } from "./dom.js";
import { isComposing } from "./keys.js";
import { fold } from "./marks.js";
import { archive } from "./session.js";
import { t } from "./wording.js";

const SHOWN = 8;

// Hiragana finds katakana, so a name can be found before it is converted.
const loosely = (name) =>
  fold(name).replace(/[ァ-ヶ]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) - 0x60));

/** Existing names come first, so that typing ＩＴ picks IT instead of making a look-alike. */
function optionsFor(typed) {
  const wanted = loosely(typed);
  const closeness = (name) =>
    (name === typed) + (loosely(name) === wanted) + loosely(name).startsWith(wanted);
  const names = [...archive.categories.keys()]
    .filter((name) => loosely(name).includes(wanted))
    .sort((a, b) => closeness(b) - closeness(a) || archive.categories.get(b) - archive.categories.get(a))
    .slice(0, SHOWN);
  return typed && !archive.categories.has(typed) ? [...names, typed] : names;
}

export function setUpFinder(pick) {
  const [field, list] = [$("find"), $("found")];
  let options = [];
  let active = 0;

  function draw() {
    const option = (name, index) => {
      const onmousedown = (event) => (event.preventDefault(), take(name));
      const articles = archive.categories.get(name);
      return h(
        "li",
        { id: `option-${index}`, role: "option", "aria-selected": String(index === active), onmousedown },
        h("span", {}, articles ? name : t("create", name)),
        (articles && h("span.quiet", {}, t("articles", articles))) || null,
      );
    };
    fill(list, options.map(option));
    list.hidden = !options.length;
    field.ariaExpanded = !list.hidden;
    field.setAttribute("aria-activedescendant", `option-${active}`);
  }

  function take(name) {
    field.blur();
    pick(name);
  }

  field.onfocus = field.oninput = () => {
    [options, active] = [optionsFor(field.value.normalize("NFC").trim()), 0];
    draw();
  };
  field.onblur = () => {
    [field.value, options] = ["", []];
    draw();
  };
  field.onkeydown = (event) => {
    if (isComposing(event)) return;
    const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
    if (step !== undefined) active = (active + step) % options.length;
    else if (event.key === "Escape") field.blur();
    else if (event.key !== "Enter") return;
    else if (options.length) take(options[active]);
    event.preventDefault();
    draw();
  };
}
