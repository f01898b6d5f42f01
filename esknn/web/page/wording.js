// All that the page says, in English and Japanese.

const count = (number) => number.toLocaleString("en");
const some = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

const WORDING = {
  otherLanguage: ["日本語", "English"],
  review: ["Review", "分類"],
  audit: ["Audit", "点検"],
  keys: ["Keys", "キー操作"],
  about: [
    (name, articles, method) => `${name} · ${some(articles, "article")} · ${method}`,
    (name, articles, method) => `${name} · ${count(articles)}件 · ${method}`,
  ],
  readOnly: [
    "This archive is read-only. You can see suggestions and precedents, but cannot confirm.",
    "このアーカイブは読み取り専用です。候補と類似記事は見られますが、確定はできません。",
  ],

  queue: ["Queue", "記事一覧"],
  paste: ["New", "新規"],
  inputOrder: ["As listed", "入力順"],
  leastSure: ["Least sure first", "確信の低い順"],
  emptyQueue: [
    "Paste an article to begin. To work through a file, start the server with: esknn serve FILE",
    "記事を貼り付けると始まります。ファイルの記事を順に見るには esknn serve FILE で起動します。",
  ],
  untitled: ["New article", "新しい記事"],
  allDone: ["The queue is done.", "すべての記事を確定しました。"],

  article: ["Article", "対象記事"],
  edit: ["Edit", "編集"],
  doneEditing: ["Done", "完了"],
  title: ["Title", "見出し"],
  bodyHint: ["Paste or type the article", "本文を貼り付けるか、入力してください"],
  existing: ["Existing categories", "既存のカテゴリ"],
  confirmedAt: [(time) => `Confirmed ${time}`, (time) => `${time} 確定`],

  categories: ["Categories", "カテゴリ"],
  takeSuggestion: ["As suggested", "候補どおりに"],
  findHint: ["Find or create a category", "カテゴリを検索・作成"],
  create: [(name) => `Create “${name}”`, (name) => `「${name}」を作成`],
  isNew: ["new", "新規"],
  articles: [(number) => some(number, "article"), (number) => `${count(number)}件`],
  votes: [(number) => `${number} similar`, (number) => `類似${number}件`],
  showVoters: [(name) => `Show the neighbours in ${name}`, (name) => `「${name}」の類似記事を表示`],
  noText: ["Suggestions appear as you type.", "本文を入力すると候補が表示されます。"],
  abstained: [
    "The archive knows no telling word of this text. Find a category above.",
    "手がかりになる語がアーカイブにありません。上の欄からカテゴリを選んでください。",
  ],
  chooseOne: ["Choose a category", "カテゴリを選んでください"],
  needsText: ["The article has no text.", "見出しか本文を入力してください。"],
  confirm: ["Confirm", "確定"],
  confirmed: [(names) => `Confirmed: ${names.join(", ")}`, (names) => `確定しました：${names.join("、")}`],
  undo: ["Undo", "取り消す"],
  undone: ["The confirmation is undone.", "確定を取り消しました。"],
  nothingToUndo: ["There is nothing to undo.", "取り消せる確定はありません。"],

  neighbours: ["Neighbours", "類似記事"],
  voters: [(number, name) => `${number} in ${name}`, (number, name) => `「${name}」の${number}件`],
  showAll: ["Show all", "すべて表示"],
  noNeighbours: ["No similar article.", "類似記事はありません。"],
  neighbour: ["Precedent", "類似記事の本文"],
  noNeighbour: ["The chosen neighbour’s text appears here.", "選んだ類似記事の本文がここに表示されます。"],
  takeItsCategories: ["Same categories", "同じカテゴリに"],
  open: ["Open", "開く"],

  changed: ["Someone else has changed this article", "この記事はほかの人が変更しました"],
  changedTo: [
    "Nothing was saved. The archive now holds:",
    "まだ保存していません。現在の内容は次のとおりです。",
  ],
  removed: [
    "Nothing was saved. It is no longer in the archive.",
    "まだ保存していません。記事はアーカイブから削除されています。",
  ],
  keepTheirs: ["Keep their change", "相手の変更を残す"],
  useMine: ["Save mine instead", "自分の内容で保存する"],
  unrelated: ["This id belongs to another article", "このIDは別の記事が使っています"],
  saveAsNew: ["Save as a new article", "新しい記事として保存する"],
  changedMeanwhile: [
    "Someone else has changed this article since, so it was left as it is.",
    "この記事はほかの人が変更したため、そのままにしました。",
  ],
  cancel: ["Cancel", "キャンセル"],
  close: ["Close", "閉じる"],
  unreachable: [
    "The server does not answer. Try again.",
    "サーバーに接続できません。もう一度お試しください。",
  ],
  failed: [(cause) => cause, (cause) => `実行できませんでした：${cause}`],
  token: ["Enter the server’s token", "サーバーのトークンを入力してください"],
  wrongToken: ["That token was refused.", "トークンが違います。"],
  signIn: ["Continue", "続ける"],

  pairs: ["Pairs", "食い違い"],
  auditAgain: ["Run again", "再点検"],
  auditing: [(read) => `Comparing ${some(read, "article")}…`, (read) => `${count(read)}件を照合しています…`],
  noPairs: [
    (read) => `No near-identical articles have different categories, among ${count(read)}.`,
    (read) => `${count(read)}件のうち、ほぼ同じ内容でカテゴリの異なる記事はありません。`,
  ],
  alike: [(percent) => `${percent}% alike`, (percent) => `一致度 ${percent}%`],
  disagree: ["Near-identical, with different categories", "ほぼ同じ内容で、カテゴリが異なります"],
  agree: ["These two now agree", "2件のカテゴリは一致しています"],
  differences: ["Differences are marked.", "異なる箇所に色を付けています。"],
  useForBoth: ["Use these categories for both", "両方をこのカテゴリにする"],
  mixUps: ["Most often mixed up", "混同の多いカテゴリ"],
  noMixUps: ["None.", "ありません。"],
  more: ["Show more", "さらに表示"],

  helpMove: ["Next or previous article", "次の記事・前の記事"],
  helpToggle: ["Pick or drop a ranked category", "候補のカテゴリを選ぶ・外す"],
  helpOnly: ["Pick that category alone", "そのカテゴリだけを選ぶ"],
  helpScroll: ["Scroll the article", "対象記事をスクロール"],
  helpScrollNeighbour: ["Scroll the neighbour’s text", "類似記事の本文をスクロール"],
  helpScrollBoth: ["Scroll both texts", "両方の本文をスクロール"],
  helpConfirm: ["Confirm, and go on (Ctrl+Enter while typing)", "確定して次へ（入力中は Ctrl+Enter）"],
  helpUndo: [
    "Undo this article’s confirmation, or else your last",
    "この記事の確定、または直前の確定を取り消す",
  ],
  helpNeighbour: ["Previous or next neighbour", "前の類似記事・次の類似記事"],
  helpVoters: ["Show each category’s neighbours in turn", "類似記事をカテゴリごとに順に表示"],
  helpFollow: ["Take the neighbour’s categories", "類似記事と同じカテゴリにする"],
  helpOpen: ["Open the neighbour, to correct it", "類似記事を開いて修正する"],
  helpNew: ["New article (or just paste)", "新しい記事（そのまま貼り付けても可）"],
  helpOrder: ["Change the queue’s order", "一覧の並び順を切り替える"],
  helpEscape: ["Leave a field, or show all neighbours", "入力欄を抜ける・絞り込みを解除する"],
  helpView: ["Switch between review and audit", "分類と点検を切り替える"],
  helpPair: ["Next or previous pair", "次の組・前の組"],
  helpSettle: ["Use the first or the second one’s categories for both", "1件目・2件目のカテゴリに揃える"],
  helpOpenSide: ["Open the first or the second, to choose freely", "1件目・2件目を開いて修正する"],
  helpMixUp: ["Show each mix-up’s pairs in turn", "混同の多いカテゴリで順に絞り込む"],
  helpUndoLast: ["Undo your last fix", "直前の修正を取り消す"],
};

const LANGUAGES = ["en", "ja"];
const preferred = [localStorage.getItem("language"), ...navigator.languages];
export let language = preferred.map((tag) => tag?.slice(0, 2)).find((tag) => LANGUAGES.includes(tag)) ?? "en";

export function t(key, ...values) {
  const wording = WORDING[key][LANGUAGES.indexOf(language)];
  return typeof wording === "function" ? wording(...values) : wording;
}

export function switchLanguage() {
  language = LANGUAGES.find((other) => other !== language);
  localStorage.setItem("language", language);
}

export function translatePage() {
  document.documentElement.lang = language;
  for (const element of document.querySelectorAll("[data-text]"))
    element.textContent = t(element.dataset.text);
  for (const field of document.querySelectorAll("[data-hint]")) {
    field.placeholder = field.ariaLabel = t(field.dataset.hint);
  }
}

export const timeOf = (moment) =>
  new Date(moment).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
