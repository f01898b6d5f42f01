// The audit view: near-identical articles with different categories, side by side.

import { call } from "./api.js";
import { save, takeBack } from "./decisions.js";
import { $, bar, chips, factsOf, fill, h, headingOf, reveal, sameSet } from "./dom.js";
import { scroller } from "./keys.js";
import { differencesFrom, marked } from "./marks.js";
import { toast } from "./notices.js";
import { act, archive, decide } from "./session.js";
import { t, timeOf } from "./wording.js";

const PAGE = 50;
const POLL_MILLISECONDS = 400;

/** `report` is the server's answer, with the pairs of all pages so far. `filter` is two categories, or none. */
const state = {
  report: { state: "idle", articles: 0, total: 0, pairs: [], mix_ups: [] },
  pair: null,
  filter: [],
  offset: 0,
};
const fixes = [];
let polling;

const agrees = ({ articles: [first, second] }) => sameSet(first.categories, second.categories);

async function load(offset = 0) {
  const query = new URLSearchParams([
    ["offset", offset],
    ["limit", PAGE],
    ...state.filter.map((name) => ["category", name]),
  ]);
  const report = await call(`audit?${query}`);
  if (report.state === "idle") return run();
  if (offset) report.pairs.unshift(...state.report.pairs);
  else state.pair = report.pairs.find((pair) => !agrees(pair)) ?? report.pairs[0];
  Object.assign(state, { report, offset: offset + PAGE });
  clearTimeout(polling);
  if (report.state === "running") polling = setTimeout(() => act(load), POLL_MILLISECONDS);
  draw();
}

async function run() {
  await call("audit", {});
  state.filter = [];
  await load();
}

const hasMore = () => state.offset < state.report.total;

async function step(by) {
  const at = state.report.pairs.indexOf(state.pair) + by;
  if (at >= state.report.pairs.length && hasMore()) await load(state.offset);
  select(state.report.pairs[at]);
}

function select(pair) {
  state.pair = pair ?? state.pair;
  draw();
}

/** An article can be in several pairs. */
function update(stored) {
  for (const pair of state.report.pairs)
    pair.articles = pair.articles.map((one) => (one.id === stored?.id ? stored : one));
}

async function settle(side) {
  const { pair } = state;
  if (!pair || agrees(pair)) return;
  const [right, wrong] = [pair.articles[side], pair.articles[1 - side]];
  const { stored, saved } = await save({ id: wrong.id }, right.categories, wrong.version);
  update(stored);
  if (!saved) return draw();
  fixes.push({ pair, stored });
  toast(t("confirmed", stored.categories), { undo: () => decide(undo) });
  await step(1);
}

async function undo() {
  if (!fixes.length) return toast(t("nothingToUndo"));
  const { pair, stored } = fixes.at(-1);
  update(await takeBack(stored));
  fixes.pop();
  select(state.report.pairs.includes(pair) ? pair : null);
}

function filterBy(categories = []) {
  state.filter = sameSet(categories, state.filter) ? [] : categories;
  return load();
}

function filterByNext() {
  const all = state.report.mix_ups.map(({ categories }) => categories);
  return filterBy(all[all.findIndex((categories) => sameSet(categories, state.filter)) + 1]);
}

function openSide(side) {
  const article = state.pair?.articles[side];
  if (article) document.dispatchEvent(new CustomEvent("open-article", { detail: article }));
}

export function draw() {
  const { report, pair } = state;
  const isDone = report.state === "done";
  $("pair-count").textContent = isDone ? report.total.toLocaleString() : "";
  const more = h(
    "li.empty",
    {},
    h("button.small", { onclick: () => act(() => load(state.offset)) }, t("more")),
  );
  fill($("pairs"), report.pairs.map(pairRow), hasMore() && more);
  reveal($("pairs"));
  fill(
    $("mix-ups"),
    report.mix_ups.length ? report.mix_ups.map(mixUpRow) : isDone && h("li.empty", {}, t("noMixUps")),
  );
  if (!pair)
    return fill($("pair"), h("p.empty.card", {}, t(isDone ? "noPairs" : "auditing", report.articles)));
  const verdict = h(
    "header",
    {},
    h(agrees(pair) ? "h2.agree" : "h2", {}, t(agrees(pair) ? "agree" : "disagree")),
    h("span.quiet", {}, t("alike", Math.floor(pair.similarity * 100)), " · ", t("differences")),
  );
  fill($("pair"), verdict, [0, 1].map(sideCard));
}

function pairRow(pair, index) {
  const [first, second] = pair.articles;
  const attributes = {
    "aria-current": String(pair === state.pair),
    "data-key": index,
    onclick: () => select(pair),
  };
  const row = h(
    agrees(pair) ? "button.done" : "button",
    attributes,
    h("span.state"),
    h("span.heading", { lang: "ja" }, headingOf(first)),
    h(
      "span.chips",
      {},
      chips(first.categories, () => agrees(pair)),
      !agrees(pair) && ["≠", chips(second.categories)],
    ),
  );
  return h("li", {}, row);
}

function mixUpRow({ categories, pairs }, index) {
  const row = h(
    "button",
    {
      "aria-pressed": String(sameSet(categories, state.filter)),
      "data-key": index,
      onclick: () => act(() => filterBy(categories)),
    },
    h("span", { lang: "ja" }, categories[0], h("span.quiet", {}, " ⇄ "), categories[1]),
    h("span.score", {}, pairs.toLocaleString()),
    bar(pairs / state.report.mix_ups[0].pairs),
  );
  return h("li", {}, row);
}

function sideCard(side) {
  const [article, other] = [state.pair.articles[side], state.pair.articles[1 - side]];
  const use = {
    disabled: archive.read_only || agrees(state.pair),
    "data-key": side,
    onclick: () => decide(() => settle(side)),
  };
  return h(
    "section.card",
    {},
    h(
      "header",
      {},
      h("span.quiet", {}, factsOf(article)),
      h("button.small", { onclick: () => openSide(side) }, t("open"), h("kbd", {}, side + 3)),
    ),
    h(
      "div.scroll.text",
      {},
      h(
        "div.standing",
        {},
        chips(article.categories, (name) => !other.categories.includes(name)),
        article.confirmed && h("span.seal", {}, t("confirmedAt", timeOf(article.confirmed.at))),
      ),
      marked(article, differencesFrom(other)),
    ),
    h("footer", {}, h("button.primary", use, t("useForBoth"), h("kbd", {}, side + 1))),
  );
}

export const shortcuts = [
  { keys: ["j", "k"], help: "helpPair", run: (index) => act(() => step(index ? -1 : 1)) },
  { keys: ["1", "2"], help: "helpSettle", run: (side) => decide(() => settle(side)) },
  { keys: ["3", "4"], help: "helpOpenSide", run: (side) => act(() => openSide(side)) },
  {
    keys: ["ArrowUp", "ArrowDown"],
    labels: ["↑", "↓"],
    help: "helpScrollBoth",
    run: scroller("#pair .text"),
  },
  { keys: ["u"], help: "helpUndoLast", run: () => decide(undo) },
  { keys: ["v"], help: "helpMixUp", run: () => act(filterByNext) },
  { keys: ["n"], help: "auditAgain", button: "audit-again", run: () => act(run) },
];

/** Called whenever the view comes to the front. */
export async function enter() {
  if (!state.pair) return load();
  (
    await call(
      "articles",
      state.pair.articles.map(({ id }) => id),
    )
  ).forEach(update);
  draw();
}
