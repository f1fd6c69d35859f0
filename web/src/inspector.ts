// Compiles as the user types, and shows what the compiler found.

import { byId, html } from "./dom";
import type { Editor } from "./editor";
import { Engine } from "./engine";
import { ListingPane, languages, typedSource } from "./listing";
import type { Analysis, Listing, Note } from "./protocol";
import { duration } from "./runner";
import { Tabs } from "./tabs";

const TYPING_PAUSE_MS = 120;
const COMPILE_LIMIT_SECONDS = 20;
const NOT_COMPILED: Listing = { text: "The source does not compile.", origins: [] };

export class Inspector {
  readonly tabs = new Tabs(() => void this.#showPane());
  readonly engine = new Engine(COMPILE_LIMIT_SECONDS);
  readonly #panes = new Map<string, ListingPane>();
  /** Of the source as it is now. */
  #analysis: Analysis | undefined;
  #isScheduled = false;

  constructor(private readonly editor: Editor) {
    for (const [name, language] of Object.entries(languages)) {
      this.#panes.set(name, new ListingPane(byId(name), language, (line) => editor.reveal(line)));
    }
  }

  sourceChanged() {
    this.#analysis = undefined;
    byId("status").dataset.state = "busy";
    if (!this.#isScheduled) setTimeout(() => this.#analyze(), TYPING_PAUSE_MS);
    this.#isScheduled = true;
  }

  follow(line: number) {
    this.#panes.get(this.tabs.current)?.follow(line);
  }

  async #analyze() {
    const { doc, source } = this.editor;
    const analysis = await this.engine.request("analyze", source).catch(
      ({ message }: Error): Analysis => ({
        errors: [{ from: 0, to: 0, text: message }],
        types: [],
        remarks: [],
        compileMs: 0,
      }),
    );
    this.#isScheduled = false;
    if (doc !== this.editor.doc) return this.sourceChanged();
    this.#analysis = analysis;
    this.editor.annotate(analysis);
    const [error] = analysis.errors;
    byId("status").dataset.state = error ? "error" : "ok";
    byId("status").textContent = error
      ? `Line ${doc.lineAt(error.from).number}: ${error.text.split("\n")[0]}`
      : `Compiled in ${duration(analysis.compileMs)}`;
    byId<HTMLButtonElement>("download").disabled = error !== undefined;
    await this.#showPane();
  }

  async #showPane() {
    const [name, analysis] = [this.tabs.current, this.#analysis];
    if (!analysis || name === "output") return;
    const compiles = analysis.errors.length === 0;
    if (name === "remarks") {
      const rows = analysis.remarks.map((remark) => this.#remark(remark));
      const hint = compiles ? "The compiler has no remarks on this code." : NOT_COMPILED.text;
      byId("remarks").replaceChildren(
        ...(rows.length ? rows : [html("p", { class: "hint" }, hint)]),
      );
      return;
    }
    const listing = compiles ? await this.#listing(name, analysis) : null;
    if (analysis !== this.#analysis) return;
    this.#panes.get(name)?.show(listing ?? NOT_COMPILED);
    this.follow(this.editor.line);
  }

  async #listing(name: keyof typeof languages, { types }: Analysis) {
    if (name === "types") return typedSource(this.editor.doc, types);
    const failed = ({ message }: Error) => ({ text: message, origins: [] });
    return this.engine.request(name, this.editor.source).catch(failed);
  }

  #remark({ from, to, text }: Note) {
    const line = this.editor.doc.lineAt(from).number;
    const row = html(
      "button",
      { type: "button" },
      html("small", {}, `Line ${line}`),
      html("span", {}, text),
      html("code", {}, this.editor.doc.sliceString(from, to)),
    );
    row.onclick = () => this.editor.reveal(line);
    return row;
  }
}
