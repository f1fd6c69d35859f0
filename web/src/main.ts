// Puts the page together.

import { byId, html } from "./dom";
import { Editor } from "./editor";
import { gallery } from "./gallery";
import { Inspector } from "./inspector";
import { Runner } from "./runner";
import { fromFragment, toFragment } from "./share";
import { recall, remember } from "./storage";

const NOTICE_MS = 5000;

const editor = new Editor(byId("editor"), {
  changed(byUser) {
    inspector.sourceChanged();
    if (byUser) saveDraft();
  },
  moved: (line) => inspector.follow(line),
});
const inspector = new Inspector(editor);
const runner = new Runner();

let draft = recall("draft");
let noticeTimer: number | undefined;

const examples = Object.entries(gallery).map(([title, source]) =>
  choice(title, () => {
    load(source);
    void runner.run(source);
  }),
);
const draftChoice = choice("Your code", () => load(draft ?? ""));
draftChoice.hidden = !draft;

function choice(title: string, open: () => void) {
  const button = html("button", { type: "button" }, title);
  button.onclick = () => {
    leaveLink();
    markChoice(button);
    open();
  };
  byId("gallery").append(button);
  return button;
}

function markChoice(current?: HTMLElement) {
  for (const button of byId("gallery").children) button.ariaCurrent = `${button === current}`;
}

function load(source: string) {
  editor.load(source);
  inspector.sourceChanged();
  runner.clear();
}

function saveDraft() {
  draft = editor.source;
  if (!remember("draft", draft))
    notify("This browser will not save your code. Share it to keep it.");
  draftChoice.hidden = false;
  markChoice(draftChoice);
  leaveLink();
}

/** Keeps a reload from bringing back the link's code in place of what is shown. */
function leaveLink() {
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
}

/** Says whether the address held code. That code does not run until the user asks. */
async function openLink() {
  const source = await fromFragment(location.hash).catch(report);
  if (source === undefined) return false;
  markChoice();
  load(source);
  return true;
}

async function share() {
  history.replaceState(null, "", await toFragment(editor.source));
  try {
    await navigator.clipboard.writeText(location.href);
    notify("Link copied.");
  } catch {
    notify("The link is in the address bar.");
  }
}

async function download() {
  const bytes = await inspector.engine.request("module", editor.source);
  if (!bytes) throw new Error("The source does not compile.");
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/wasm" }));
  html("a", { href, download: "playground.wasm" }).click();
  URL.revokeObjectURL(href);
}

function toggleRun() {
  if (runner.isRunning) return runner.stop();
  inspector.tabs.select("output");
  void runner.run(editor.source);
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme || preferred) === "dark" ? "light" : "dark";
  remember("theme", dataset.theme);
}

function notify(text: string) {
  byId("notice").textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => byId("notice").replaceChildren(), NOTICE_MS);
}

function report(error: Error): undefined {
  notify(error.message);
}

document.documentElement.dataset.theme = recall("theme") ?? "";
byId("run").onclick = toggleRun;
byId("theme").onclick = toggleTheme;
byId("share").onclick = () => share().catch(report);
byId("download").onclick = () => download().catch(report);
addEventListener("hashchange", openLink);
addEventListener(
  "keydown",
  (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    toggleRun();
  },
  { capture: true },
);

if (!(await openLink())) (draft ? draftChoice : examples[0])?.click();
