// Draws the article under review, its ranking and its neighbours. review.js holds the state and the actions.

import { $, bar, chips, factsOf, fill, h, headingOf, reveal, sameSet } from "./dom.js";
import { marked, markWords } from "./marks.js";
import { archive } from "./session.js";
import { t, timeOf } from "./wording.js";

export const DIGITS = [..."1234567890"];

export const isBlank = (article) => !(article.title + article.body).trim();

/** The ranked categories, then the others that the editor has had on this article. */
export function listedCategories({ suggestion, draft }) {
  const ranked = suggestion?.ranking.map(({ category }) => category) ?? [];
  return [...new Set([...ranked, ...draft.offered])];
}

export const shownNeighbours = ({ neighbours, filter }) =>
  neighbours.filter(({ categories }) => filter === null || categories.includes(filter));

export function drawTexts(state, actions) {
  const { draft, neighbour, shared, isEditing } = state;
  const heaviest = neighbour?.terms ?? [];
  const text = (article) => marked(article, (line) => markWords(line, shared, heaviest));
  $("article-facts").textContent = factsOf(draft.article);
  $("edit-label").textContent = t(isEditing ? "doneEditing" : "edit");
  $("edit-key").textContent = isEditing ? "Esc" : "E";
  $("editor").hidden = !isEditing;
  $("article-text").hidden = isEditing;
  fill($("article-text"), standing(draft, actions), text(draft.article));

  $("precedent-facts").textContent = neighbour ? factsOf(neighbour) : "";
  $("follow").hidden = $("open-neighbour").hidden = !neighbour;
  const editor = neighbour?.confirmed && h("span.seal", {}, t("confirmedAt", timeOf(neighbour.confirmed.at)));
  fill(
    $("precedent-text"),
    neighbour
      ? [h("div.standing", {}, chips(neighbour.categories), editor), text(neighbour)]
      : h("p.empty", {}, t("noNeighbour")),
  );
}

function standing({ stored, existing }, actions) {
  if (!stored?.confirmed) {
    return existing.length > 0 && h("div.standing", {}, h("span.quiet", {}, t("existing")), chips(existing));
  }
  return h(
    "div.standing",
    {},
    chips(stored.categories, () => true),
    h("span.seal", {}, t("confirmedAt", timeOf(stored.confirmed.at))),
    !archive.read_only && h("button.small", { onclick: actions.undo }, t("undo"), h("kbd", {}, "U")),
  );
}

export function drawDecision(state, actions) {
  const { draft, suggestion, neighbours, filter } = state;
  const scores = new Map(suggestion?.ranking.map(({ category, score }) => [category, score]));
  const row = (name, index) => {
    const votes = neighbours.filter(({ categories }) => categories.includes(name)).length;
    const checked = draft.chosen.includes(name);
    const voters = {
      title: t("showVoters", name),
      "aria-pressed": String(filter === name),
      disabled: !votes,
    };
    return h(
      "li",
      {},
      h(
        "label",
        {},
        h("kbd", {}, DIGITS[index]),
        h("input", { type: "checkbox", checked, "data-key": name, onchange: () => actions.toggle(name) }),
        h("span.name", { lang: "ja", title: name }, name),
        scores.has(name) && [bar(scores.get(name)), h("span.score", {}, scores.get(name).toFixed(2))],
        !archive.categories.has(name) && h("span.seal", {}, t("isNew")),
      ),
      h(
        "button.votes",
        { ...voters, "data-key": ` ${name}`, onclick: () => actions.filter(name) },
        t("votes", votes),
      ),
    );
  };
  const note = !scores.size && h("li.empty", {}, t(isBlank(draft.article) ? "noText" : "abstained"));
  fill($("ranking"), listedCategories(state).map(row), note);
  fill(
    $("chosen"),
    draft.chosen.length ? chips(draft.chosen, () => true) : h("span.quiet", {}, t("chooseOne")),
  );
  $("suggested").hidden = !scores.size || sameSet(draft.chosen, suggestion.categories);
  $("confirm").disabled = archive.read_only || !draft.chosen.length || isBlank(draft.article);
}

export function drawNeighbours(state, actions) {
  const { draft, neighbours, neighbour, filter } = state;
  const shown = shownNeighbours(state);
  const row = (one) =>
    h(
      "button",
      { "aria-current": String(one === neighbour), "data-key": one.id, onclick: () => actions.choose(one) },
      h("span.nearness", {}, h("span.score", {}, one.score.toFixed(1)), bar(one.score / neighbours[0].score)),
      h("span.heading", { lang: "ja" }, headingOf(one)),
      h(
        "span.details",
        {},
        chips(one.categories, (name) => draft.chosen.includes(name)),
        h("span.quiet", { lang: "ja" }, one.terms.join("・")),
      ),
    );
  $("neighbour-count").textContent = filter === null ? shown.length || "" : t("voters", shown.length, filter);
  $("all-neighbours").hidden = filter === null;
  fill(
    $("neighbours"),
    shown.length ? shown.map((one) => h("li", {}, row(one))) : h("li.empty", {}, t("noNeighbours")),
  );
  reveal($("neighbours"));
}
