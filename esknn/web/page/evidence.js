// Fetching what the editor decides from: the suggestion, its neighbours' texts, and the words they share.

import { call } from "./api.js";
import { isBlank } from "./panes.js";
import { archive } from "./session.js";

const FEWEST_NEIGHBOURS = 10;

export const NO_EVIDENCE = { suggestion: null, neighbours: [], neighbour: null, shared: [], filter: null };

export async function fetchEvidence(article) {
  if (isBlank(article)) return NO_EVIDENCE;
  const suggestion = await call(
    `classify?neighbours=${Math.max(archive.voters, FEWEST_NEIGHBOURS)}`,
    article,
  );
  // An article that is being edited would otherwise find its own stored text.
  const others = suggestion.neighbours.filter(({ id }) => id !== article.id);
  const stored = new Map(
    (
      await call(
        "articles",
        others.map(({ id }) => id),
      )
    ).map((one) => [one.id, one]),
  );
  const neighbours = others
    .filter(({ id }) => stored.has(id))
    .map((one) => ({ ...one, ...stored.get(one.id) }));
  return { suggestion, neighbours, filter: null, ...(await compare(article, neighbours[0])) };
}

export async function compare(article, neighbour = null) {
  return {
    neighbour,
    shared: neighbour ? (await call("compare", { article, neighbour: neighbour.id })).words : [],
  };
}
