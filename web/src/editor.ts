// The source editor, with errors in place and types on hover.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import {
  defaultKeymap,
  history,
  historyKeymap,
  indentWithTab,
  isolateHistory,
} from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxTree } from "@codemirror/language";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation, type EditorState } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  hoverTooltip,
  keymap,
  lineNumbers,
  type Tooltip,
} from "@codemirror/view";
import { appearance, linkLines } from "./appearance";
import { html } from "./dom";
import type { Analysis, Note } from "./protocol";

const loaded = Annotation.define<true>();

interface Listener {
  changed(byUser: boolean): void;
  moved(line: number): void;
}

export class Editor {
  readonly #view: EditorView;
  #types: Note[] = [];

  constructor(parent: HTMLElement, listener: Listener) {
    const extensions = [
      appearance,
      python(),
      indentUnit.of("    "),
      lineNumbers(),
      history(),
      indentOnInput(),
      bracketMatching(),
      closeBrackets(),
      highlightActiveLine(),
      hoverTooltip(({ state }, at, side) => typeTooltip(state, this.#types, at, side)),
      keymap.of(
        [
          closeBracketsKeymap,
          defaultKeymap,
          historyKeymap,
          searchKeymap,
          lintKeymap,
          indentWithTab,
        ].flat(),
      ),
      EditorView.contentAttributes.of({ "aria-label": "Python source" }),
      EditorView.updateListener.of(({ docChanged, selectionSet, transactions }) => {
        if (docChanged) {
          this.#types = [];
          listener.changed(!transactions.some((change) => change.annotation(loaded)));
        }
        if (selectionSet) listener.moved(this.line);
      }),
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  get doc() {
    return this.#view.state.doc;
  }

  get source() {
    return this.doc.toString();
  }

  get line() {
    return this.doc.lineAt(this.#view.state.selection.main.head).number;
  }

  /** Replaces the source, in a step that can be undone. */
  load(source: string) {
    this.#view.dispatch({
      changes: { from: 0, to: this.doc.length, insert: source },
      selection: { anchor: 0 },
      annotations: [loaded.of(true), isolateHistory.of("full")],
      scrollIntoView: true,
    });
  }

  annotate({ errors, types }: Analysis) {
    this.#types = types;
    const marks = errors.map(({ from, to, text }) => ({
      from,
      to,
      message: text,
      severity: "error" as const,
    }));
    this.#view.dispatch(setDiagnostics(this.#view.state, marks));
  }

  reveal(line: number) {
    if (line > this.doc.lines) return;
    const scroll = EditorView.scrollIntoView(this.doc.line(line).from, { yMargin: 60 });
    this.#view.dispatch({ effects: [linkLines.of([line]), scroll] });
  }
}

/** A binding shows its own types, and a use those of all the bindings that it may refer to. */
function typeTooltip(state: EditorState, types: Note[], at: number, side: -1 | 1): Tooltip | null {
  const { from, to, name: kind } = syntaxTree(state).resolveInner(at, side);
  if (kind !== "VariableName") return null;
  const name = state.sliceDoc(from, to);
  const bindings = types.filter((note) => state.sliceDoc(note.from, note.to) === name);
  const candidates = [
    bindings.filter((note) => note.from === from),
    ...scopesAt(state, from).map((scope) =>
      bindings.filter((note) => scopesAt(state, note.from)[0] === scope),
    ),
  ];
  const found = candidates.find((notes) => notes.length > 0);
  if (!found) return null;
  const dom = html("div", { class: "cm-type" }, describeVariable(name, found));
  return { pos: from, end: to, above: true, create: () => ({ dom }) };
}

export function describeVariable(name: string, types: Note[]) {
  return `${name}: ${[...new Set(types.map((note) => note.text))].join(" | ")}`;
}

/** Where each enclosing function starts, innermost first, and then -1 for the module. */
function scopesAt(state: EditorState, at: number) {
  const starts = [];
  for (let node = syntaxTree(state).resolveInner(at, 1); node.parent; node = node.parent) {
    if (["FunctionDefinition", "LambdaExpression"].includes(node.name)) starts.push(node.from);
  }
  return [...starts, -1];
}
