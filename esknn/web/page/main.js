// Starts the page, and switches between its two views.

import * as audit from "./audit.js";
import { $ } from "./dom.js";
import { listen, showHelp } from "./keys.js";
import * as review from "./review.js";
import { act, drawArchive, refreshArchive } from "./session.js";
import { switchLanguage, translatePage } from "./wording.js";

const VIEWS = { review, audit };
let current = location.hash === "#audit" ? "audit" : "review";

async function enter(name) {
  current = name;
  history.replaceState(null, "", name === "audit" ? "#audit" : location.pathname);
  for (const other of Object.keys(VIEWS)) $(other).hidden = !($(`to-${other}`).ariaCurrent = other === name);
  await VIEWS[name].enter();
}

const common = [
  { keys: ["a"], help: "helpView", run: () => act(() => enter(current === "audit" ? "review" : "audit")) },
  { keys: ["?"], help: "keys", button: "show-help", run: () => showHelp(shortcuts()) },
];
const shortcuts = () => [...VIEWS[current].shortcuts, ...common];

for (const { button, run } of [...review.shortcuts, ...audit.shortcuts, ...common]) {
  if (button) $(button).onclick = () => run(0);
}
for (const name of Object.keys(VIEWS)) $(`to-${name}`).onclick = () => act(() => enter(name));
$("language").onclick = () => {
  switchLanguage();
  translatePage();
  drawArchive();
  VIEWS[current].draw();
};
document.addEventListener("open-article", ({ detail }) =>
  act(() => enter("review").then(() => review.openArticle(detail))),
);

translatePage();
listen(shortcuts);
act(refreshArchive);
act(() => enter(current));
