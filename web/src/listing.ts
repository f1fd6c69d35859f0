// Read-only code whose lines are linked to those of the source.

import { standardKeymap } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { StreamLanguage } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, type Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { appearance, linkLines } from "./appearance";
import { describeVariable } from "./editor";
import type { Listing, Note } from "./protocol";

/** One set of tokens serves both the IR and Wasm's text format. */
const TOKENS: [RegExp, string | null][] = [
  [/^(;;.*|\(;.*?;\))/, "comment"],
  [/^"(\\.|[^"\\])*"/, "string"],
  [
    /^(entry|function|func|module|data|import|export|memory|type|param|result|local|block|loop|for|if|else|end|exit|repeat|br|br_if|call|return|cold|unreachable)(?![\w.])/,
    "keyword",
  ],
  [/^([iuf](8|16|32|64)(x\d+)?|bool(x\d+)?|ptr)\b/, "typeName"],
  [/^(\$[\w.<>#]+|[rfd]\d+\b)/, "labelName"],
  [/^-?\d[\w.+-]*/, "number"],
  [/^[\w.]+/, null],
];

const assembly = StreamLanguage.define({
  token(stream) {
    const token = TOKENS.find(([pattern]) => stream.match(pattern));
    if (!token) stream.next();
    return token?.[1] ?? null;
  },
});

export const languages = { types: python(), ir: assembly, wasm: assembly };

export class ListingPane {
  readonly #view: EditorView;
  #origins: number[] = [];

  constructor(parent: HTMLElement, language: Extension, reveal: (line: number) => void) {
    const extensions = [
      appearance,
      language,
      EditorState.readOnly.of(true),
      keymap.of([...standardKeymap, ...searchKeymap]),
      EditorView.contentAttributes.of({ "aria-labelledby": `tab-${parent.id}`, inputmode: "none" }),
      lineNumbers({ formatNumber: (line) => `${this.#origins[line - 1] || ""}` }),
      EditorView.updateListener.of(({ selectionSet, state }) => {
        const origin = this.#origins[state.doc.lineAt(state.selection.main.head).number - 1];
        if (!selectionSet || !origin) return;
        this.#view.dispatch({ effects: linkLines.of(this.#linesFrom(origin)) });
        reveal(origin);
      }),
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  show({ text, origins }: Listing) {
    this.#origins = Array.from(origins);
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert: text } });
  }

  /** Highlights what came from this line of the source, and scrolls to the first of it. */
  follow(origin: number) {
    const lines = this.#linesFrom(origin);
    const first = lines[0] ?? this.#origins.findIndex(Boolean) + 1;
    const scroll =
      first &&
      EditorView.scrollIntoView(this.#view.state.doc.line(first).from, { y: "start", yMargin: 80 });
    this.#view.dispatch({ effects: [linkLines.of(lines), ...(scroll ? [scroll] : [])] });
  }

  #linesFrom(origin: number) {
    return this.#origins.flatMap((line, index) => (line === origin ? [index + 1] : []));
  }
}

/** The source, with the types of the variables that each line binds in comments above it. */
export function typedSource(doc: Text, types: Note[]): Listing {
  const byLine = Map.groupBy(types, (note) => doc.lineAt(note.from).number);
  const lines = [...doc.iterLines()].flatMap((text, index) => {
    const origin = index + 1;
    const indent = text.slice(0, text.length - text.trimStart().length);
    const byName = Map.groupBy(byLine.get(origin) ?? [], (note) =>
      doc.sliceString(note.from, note.to),
    );
    const comments = [...byName].map(
      ([name, notes]) => `${indent}# ${describeVariable(name, notes)}`,
    );
    return [...comments, text].map((text) => ({ text, origin }));
  });
  return {
    text: lines.map((line) => line.text).join("\n"),
    origins: lines.map((line) => line.origin),
  };
}
