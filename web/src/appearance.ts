// How code looks, in the editor and in the listings. The colours are the page's variables.

import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.55" },
  ".cm-content": { padding: "12px 0", caretColor: "var(--accent)" },
  ".cm-content:focus-visible": { outline: "none" },
  ".cm-content ::selection": { background: "var(--selection)" },
  ".cm-gutters": { border: "none", background: "var(--surface)", color: "var(--muted)" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "40px", padding: "0 10px", opacity: "0.75" },
  ".cm-activeLine": { background: "var(--hover)" },
  ".cm-linked": { background: "var(--tint)", boxShadow: "inset 2px 0 var(--accent)" },
  ".cm-panels": { background: "var(--page)", color: "var(--text)" },
  ".cm-textfield, .cm-button": { background: "var(--surface)", border: "1px solid var(--line)" },
  ".cm-tooltip": {
    maxWidth: "min(560px, 90vw)",
    overflow: "hidden",
    border: "1px solid var(--line)",
    borderRadius: "8px",
    background: "var(--raised)",
    boxShadow: "0 6px 24px #0003",
  },
  ".cm-type, .cm-diagnostic": { padding: "6px 10px", whiteSpace: "pre-wrap" },
  ".cm-type": { color: "var(--accent)", fontFamily: "var(--mono)" },
  ".cm-diagnostic-error": { borderLeft: "3px solid var(--error)" },
  ".cm-lintRange-error": {
    background: "var(--error-tint)",
    textDecoration: "underline wavy var(--error)",
    textDecorationSkipInk: "none",
    textUnderlineOffset: "3px",
  },
});

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: tags.string, color: "var(--string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--number)" },
  { tag: tags.comment, color: "var(--muted)" },
  { tag: [tags.meta, tags.typeName, tags.className], color: "var(--accent)" },
  {
    tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.labelName],
    color: "var(--name)",
  },
]);

/** Highlights these lines, counted from 1 and in order, and no others. */
export const linkLines = StateEffect.define<number[]>();

const linked = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, docChanged, selection, newDoc }) {
    const lines = effects.find((effect) => effect.is(linkLines))?.value as number[] | undefined;
    if (!lines) return docChanged || selection ? Decoration.none : marks;
    const mark = Decoration.line({ class: "cm-linked" });
    return Decoration.set(lines.map((line) => mark.range(newDoc.line(line).from)));
  },
  provide: (field) => EditorView.decorations.from(field),
});

export const appearance = [theme, syntaxHighlighting(colours), linked];
