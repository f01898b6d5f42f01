// Confirming and undoing, and what the editor is asked when a colleague was quicker.

import { call, Conflict } from "./api.js";
import { chips, h, headingOf } from "./dom.js";
import { ask, toast } from "./notices.js";
import { t } from "./wording.js";

/** Resolves to `{stored, saved}`: what the archive holds afterwards, and whether that is the editor's decision. */
export async function save(article, categories, version) {
  try {
    return { stored: await call("confirm", { ...article, categories, version }), saved: true };
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
    const { reason, current } = error;
    const theirs =
      current && h("blockquote", { lang: "ja" }, h("p", {}, headingOf(current)), chips(current.categories));
    const content = [h("p", {}, t(current ? "changedTo" : "removed")), theirs];
    if (reason === "unrelated") {
      const answer = await ask(t("unrelated"), content, ["cancel", "saveAsNew"]);
      return answer === "saveAsNew" ? save({ ...article, id: null }, categories) : { saved: false };
    }
    const answer = await ask(t("changed"), content, ["keepTheirs", "useMine"]);
    if (answer === "useMine") return save(article, categories, current?.version);
    // Esc decides nothing, so the editor's draft stays as it is.
    return answer ? { stored: current, saved: false } : { saved: false };
  }
}

/** Resolves to what the archive holds afterwards, or null. A colleague's later change is never undone. */
export async function takeBack({ id, version }) {
  try {
    const { article } = await call("undo", { id, version });
    toast(t("undone"));
    return article;
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
    toast(t("changedMeanwhile"), { isError: true });
    return error.current;
  }
}
