// Marking parts of a text: the words that it shares with another, or the places where it differs.

import { h } from "./dom.js";

const LATIN = /[\p{Script=Latin}\d]/u;
// A character, with any marks that compose with it, as in ｶﾞ.
const charactersOf = (text) => text.match(/[^][\p{M}ﾞﾟ]*/gu) ?? [];
// A run of this many characters that the other text also has counts as unchanged.
const RUN = 4;

/** As the analyzers fold width and case. */
export const fold = (text) => text.normalize("NFKC").toLowerCase();

/** An article's title and paragraphs, as `mark(text)` draws them. */
export function marked(article, mark) {
  const paragraphs = article.body.split("\n").filter((line) => line.trim());
  return [
    article.title.trim() && h("h3", { lang: "ja" }, mark(article.title)),
    h(
      "div.body",
      { lang: "ja" },
      paragraphs.map((line) => h("p", {}, mark(line))),
    ),
  ];
}

/** The text, with `shared` words marked lightly and the `heaviest` strongly. */
export function markWords(text, shared, heaviest) {
  const characters = charactersOf(text);
  const pieces = characters.map(fold);
  const folded = pieces.join("");
  const owners = pieces.flatMap((piece, index) => Array(piece.length).fill(index));
  const joins = (at) => LATIN.test(folded[at - 1] ?? "") && LATIN.test(folded[at] ?? "");
  const tags = [];
  for (const [words, tag] of [
    [shared, "mark"],
    [heaviest, "mark.heavy"],
  ]) {
    for (const word of words) {
      for (let at = folded.indexOf(word); at >= 0; at = folded.indexOf(word, at + 1)) {
        const end = at + word.length;
        if (!joins(at) && !joins(end)) for (const owner of owners.slice(at, end)) tags[owner] = tag;
      }
    }
  }
  return wrap(characters, tags);
}

/** Gives a function that marks, in a line of text, whatever the `other` article does not have. */
export function differencesFrom(other) {
  const runs = (characters) => characters.map((_, at) => fold(characters.slice(at, at + RUN).join("")));
  const known = new Set([other.title, ...other.body.split("\n")].flatMap((line) => runs(charactersOf(line))));
  return (text) => {
    const characters = charactersOf(text);
    const tags = characters.map(() => "mark.differs");
    runs(characters).forEach((run, at) => known.has(run) && tags.fill(undefined, at, at + RUN));
    return wrap(characters, tags);
  };
}

function wrap(characters, tags) {
  const nodes = [];
  for (let start = 0, end = 1; start < characters.length; end++) {
    if (end < characters.length && tags[end] === tags[start]) continue;
    const run = characters.slice(start, end).join("");
    nodes.push(tags[start] ? h(tags[start], {}, run) : run);
    start = end;
  }
  return nodes;
}
