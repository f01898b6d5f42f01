// The review view: its state, and all that an editor can do there.

import { call } from "./api.js";
import { save, takeBack } from "./decisions.js";
import { $, headingOf } from "./dom.js";
import { compare, fetchEvidence, NO_EVIDENCE } from "./evidence.js";
import { setUpFinder } from "./finder.js";
import { isComposing, isTyping, scroller } from "./keys.js";
import { toast } from "./notices.js";
import {
  DIGITS,
  drawDecision,
  drawNeighbours,
  drawTexts,
  isBlank,
  listedCategories,
  shownNeighbours,
} from "./panes.js";
import { beside, drawQueue, loadQueue, nextWaiting, queue, revealCurrent } from "./queue.js";
import { act, archive, decide, refreshArchive } from "./session.js";
import { t } from "./wording.js";

const TYPING_PAUSE = 300;

const state = { ...NO_EVIDENCE, draft: null, isEditing: false };
// This tab's confirmations, the latest last.
let decisions = [];
let typing;

/** An article as the editor has it so far. `chosen` follows the suggestion until it is `isFixed`. */
function draftOf(given, stored) {
  const { id, title, body, date, categories } = stored?.confirmed ? stored : given;
  const existing = categories.length ? categories : (stored?.categories ?? []);
  const chosen = { chosen: existing, offered: existing, isFixed: existing.length > 0 };
  return { article: { id, title, body, date }, stored, existing, ...chosen, isTouched: false };
}

/** Brings an entry up to date with the archive, unless the editor has work in it. */
async function refresh(entry) {
  if (entry.draft?.isTouched) return;
  if (entry.position !== undefined) {
    const { article, stored } = await call(`queue/${entry.position}`);
    entry.draft = draftOf(article, stored);
  } else {
    const [stored] = entry.article.id ? await call("articles", [entry.article.id]) : [];
    entry.draft = draftOf(stored ?? entry.article, stored);
  }
  const { article, existing, stored } = entry.draft;
  Object.assign(entry, { heading: headingOf(article), categories: existing, confirmed: !!stored?.confirmed });
}

async function open(entry) {
  if (!entry) return;
  await refresh(entry);
  const { article } = entry.draft;
  // If no suggestion can be had, the article still opens, and the editor can still decide.
  const evidence = await fetchEvidence(article).catch((error) => {
    toast(error.message, { isError: true });
    return NO_EVIDENCE;
  });
  clearTimeout(typing);
  queue.current = entry;
  queue.entries = queue.entries.filter((one) => one === entry || one.position !== undefined || one.heading);
  [$("title").value, $("body").value] = [article.title, article.body];
  show({ ...evidence, draft: entry.draft, isEditing: isBlank(article) });
  for (const id of ["article-text", "precedent-text", "ranking"]) $(id).scrollTop = 0;
  revealCurrent();
  scrollTo(0, 0);
}

/** Opens the next article that nobody has confirmed, passing over those that colleagues have done meanwhile. */
async function openWaiting(after) {
  for (let entry = nextWaiting(after); entry; entry = nextWaiting(entry)) {
    await refresh(entry);
    if (!entry.confirmed) return open(entry).then(() => true);
  }
  return false;
}

function show(changes = {}) {
  const { draft, suggestion } = Object.assign(state, changes);
  if (!draft.isFixed) draft.chosen = suggestion?.categories ?? [];
  // A hidden field would keep the focus until the next frame, and swallow a quick key.
  if (!state.isEditing && $("editor").contains(document.activeElement)) document.activeElement.blur();
  drawQueue();
  for (const draw of [drawTexts, drawDecision, drawNeighbours]) draw(state, actions);
}

async function startNew(text = "") {
  const [first, ...rest] = text.trim().split(/\r?\n/);
  const hasTitle = rest.length > 0 && first.length <= 80 && !first.endsWith("。");
  const parts = hasTitle ? { title: first, body: rest.join("\n").trim() } : { title: "", body: text };
  await openArticle({ ...parts, categories: [] });
  if (!text) $("body").focus();
}

export async function openArticle(article) {
  const isOpen = (one) => article.id && one.draft?.article.id === article.id;
  if (!queue.entries.some(isOpen)) queue.entries.unshift({ article, heading: "", categories: [] });
  await open(queue.entries.find(isOpen) ?? queue.entries[0]);
}

function choose(names) {
  const offered = [...new Set([...state.draft.offered, ...names])];
  Object.assign(state.draft, { chosen: names, offered, isFixed: true, isTouched: true });
  show();
}

async function chooseNeighbour(neighbour) {
  if (neighbour && neighbour !== state.neighbour) {
    Object.assign(state, await compare(state.draft.article, neighbour));
    $("precedent-text").scrollTop = 0;
  }
  show();
}

function filterBy(name) {
  state.filter = state.neighbours.some(({ categories }) => categories.includes(name)) ? name : null;
  return chooseNeighbour(state.filter === null ? state.neighbour : shownNeighbours(state)[0]);
}

function toggle(name, isPicked = !state.draft.chosen.includes(name)) {
  if (name === undefined) return;
  const others = state.draft.chosen.filter((other) => other !== name);
  choose(isPicked ? [...others, name] : others);
  return filterBy(isPicked ? name : null);
}

function pickOnly(name) {
  if (name === undefined) return;
  choose([name]);
  return filterBy(name);
}

function filterByNext() {
  const voted = listedCategories(state).filter((name) =>
    state.neighbours.some((one) => one.categories.includes(name)),
  );
  return filterBy(voted[voted.indexOf(state.filter) + 1]);
}

function stepNeighbour(step) {
  const shown = shownNeighbours(state);
  return chooseNeighbour(shown[shown.indexOf(state.neighbour) + step]);
}

async function confirm() {
  const { current: entry } = queue;
  const { draft } = state;
  if (isBlank(draft.article)) return toast(t("needsText"), { isError: true });
  if (!draft.chosen.length) return toast(t("chooseOne"), { isError: true });
  const { stored, saved } = await save(draft.article, draft.chosen, draft.stored?.version);
  if (stored === undefined) return;
  if (saved && stored.version !== draft.stored?.version) decisions.push({ entry, stored });
  if (saved) toast(t("confirmed", stored.categories), { undo: () => decide(() => undo(entry, stored)) });
  const isQueued = entry.position !== undefined;
  if (!isQueued) entry.article = { ...draft.article, id: stored?.id, categories: [] };
  Object.assign(draft, { stored, isTouched: false });
  await Promise.all([refreshArchive(), refresh(entry)]);
  if (saved && isQueued && (await openWaiting(entry))) return;
  await open(entry);
  if (saved && isQueued) toast(t("allDone"), { undo: () => decide(() => undo(entry, stored)) });
}

async function undo(entry, stored) {
  const after = await takeBack(stored);
  decisions = decisions.filter((decision) => decision.stored.version !== stored.version);
  Object.assign(entry.draft, { stored: after, isTouched: false });
  await refreshArchive();
  await open(entry);
}

function undoLatest() {
  const { stored } = state.draft;
  const decision = stored?.confirmed ? { entry: queue.current, stored } : decisions.at(-1);
  return decision ? undo(decision.entry, decision.stored) : toast(t("nothingToUndo"));
}

async function reorder(order) {
  await loadQueue(order);
  if (!(await openWaiting())) show();
}

function edit(isEditing) {
  show({ isEditing });
  if (isEditing) $("body").focus();
}

function onTyping(event) {
  const { draft } = state;
  Object.assign(draft.article, { title: $("title").value, body: $("body").value });
  draft.isTouched = draft.isEdited = true;
  queue.current.heading = headingOf(draft.article);
  clearTimeout(typing);
  // Half-converted kana would only make the suggestion flicker.
  if (isComposing(event)) return;
  const suggestAgain = async () => draft === state.draft && show(await fetchEvidence(draft.article));
  typing = setTimeout(() => act(suggestAgain), TYPING_PAUSE);
}

const actions = {
  toggle: (name) => act(() => toggle(name)),
  filter: (name) => act(() => filterBy(name === state.filter ? null : name)),
  choose: (neighbour) => act(() => chooseNeighbour(neighbour)),
  undo: () => decide(undoLatest),
};
const queued = (action) => (index) => act(() => action(index));
const otherOrder = () => (queue.order === "input" ? "unsure" : "input");

// A shortcut's `button` does the same as its key.
export const shortcuts = [
  { keys: ["j", "k"], help: "helpMove", run: queued((index) => open(beside(index ? -1 : 1))) },
  {
    keys: DIGITS,
    labels: ["1", "…", "0"],
    help: "helpToggle",
    run: queued((index) => toggle(listedCategories(state)[index])),
  },
  {
    keys: DIGITS.map((digit) => `Shift+Digit${digit}`),
    labels: ["Shift", "1", "…", "0"],
    help: "helpOnly",
    run: queued((index) => pickOnly(listedCategories(state)[index])),
  },
  { keys: ["/"], help: "findHint", run: () => $("find").focus() },
  { keys: ["Enter"], help: "helpConfirm", button: "confirm", run: () => decide(confirm) },
  { keys: ["u"], help: "helpUndo", run: actions.undo },
  {
    keys: ["ArrowLeft", "ArrowRight"],
    labels: ["←", "→"],
    help: "helpNeighbour",
    run: queued((index) => stepNeighbour(index ? 1 : -1)),
  },
  { keys: ["ArrowUp", "ArrowDown"], labels: ["↑", "↓"], help: "helpScroll", run: scroller("#article-text") },
  {
    keys: ["PageUp", "PageDown"],
    labels: ["PgUp", "PgDn"],
    help: "helpScrollNeighbour",
    run: scroller("#precedent-text"),
  },
  { keys: ["v"], help: "helpVoters", run: queued(filterByNext) },
  {
    keys: ["c"],
    help: "helpFollow",
    button: "follow",
    run: queued(() => state.neighbour && choose(state.neighbour.categories)),
  },
  {
    keys: ["s"],
    help: "takeSuggestion",
    button: "suggested",
    run: queued(() => state.suggestion && choose(state.suggestion.categories)),
  },
  {
    keys: ["g"],
    help: "helpOpen",
    button: "open-neighbour",
    run: queued(() => state.neighbour && openArticle(state.neighbour)),
  },
  { keys: ["e"], help: "edit", button: "edit", run: queued(() => edit(!state.isEditing)) },
  { keys: ["n"], help: "helpNew", button: "new", run: queued(() => startNew()) },
  { keys: ["o"], help: "helpOrder", run: queued(() => reorder(otherOrder())) },
  {
    keys: ["Escape"],
    labels: ["Esc"],
    help: "helpEscape",
    run: queued(() => (state.isEditing ? edit(false) : filterBy(null))),
  },
];

export const draw = () => state.draft && show();

/** Called whenever the view comes to the front. */
export async function enter() {
  if (queue.current) return open(queue.current);
  await loadQueue("input");
  if (!(await openWaiting())) await (queue.entries.length ? open(queue.entries[0]) : startNew());
}

queue.open = (entry) => act(() => open(entry));
setUpFinder((name) => act(() => toggle(name, true)));
$("all-neighbours").onclick = queued(() => filterBy(null));
for (const order of ["input", "unsure"]) $(`order-${order}`).onclick = queued(() => reorder(order));
for (const type of ["input", "compositionend"]) $("editor").addEventListener(type, onTyping);
document.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text/plain");
  if (text.trim() && !isTyping(event) && !$("review").hidden) act(() => startNew(text));
});
addEventListener("beforeunload", (event) => {
  if (queue.entries.some(({ draft }) => draft?.isTouched && draft.isEdited)) event.preventDefault();
});
