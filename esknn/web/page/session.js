// What both views share: the archive's description, and the order in which the editor's actions run.

import { call } from "./api.js";
import { $ } from "./dom.js";
import { toast } from "./notices.js";
import { t } from "./wording.js";

export const archive = {
  name: "",
  articles: 0,
  categories: new Map(),
  read_only: false,
  method: "",
  voters: 0,
};

export async function refreshArchive() {
  const facts = await call("archive");
  Object.assign(archive, facts, { categories: new Map(Object.entries(facts.categories)) });
  drawArchive();
}

export function drawArchive() {
  $("about").textContent = t("about", archive.name, archive.articles, archive.method);
  $("read-only").hidden = !archive.read_only;
}

let last = Promise.resolve();
let waiting = 0;

export const isBusy = () => waiting > 0;

/** Runs actions one after another, so that a quick typist's keys each meet the state that the last one left. */
export function act(action) {
  document.body.ariaBusy = ++waiting > 0;
  last = last
    .then(action)
    .catch((error) => toast(error.message, { isError: true }))
    .finally(() => (document.body.ariaBusy = --waiting > 0));
  return last;
}

let isDeciding = false;

/** Acts unless a decision is on its way: a key that bounces must not decide on the next article, unseen. */
export function decide(action) {
  if (archive.read_only) return toast(t("readOnly"), { isError: true });
  if (isDeciding) return;
  isDeciding = true;
  act(action).then(() => (isDeciding = false));
}
