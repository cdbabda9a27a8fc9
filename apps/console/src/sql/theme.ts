import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

/** The console's own colours, which follow its light or dark theme. */
export const theme = [
  EditorView.theme({
    '&': { maxHeight: '50dvh' },
    '&.cm-focused': { outline: 'none' },
    '.cm-scroller': { font: '13px/1.6 var(--mono)' },
    '.cm-content': { minHeight: '170px', padding: '10px 0', caretColor: 'var(--text)' },
    '& ::selection': { background: 'color-mix(in srgb, var(--accent) 22%, transparent)' },
    '.cm-placeholder': { color: 'var(--muted)' },
    '.cm-gutters': { padding: '0 4px', border: 'none', background: 'none', color: 'var(--muted)' },
    '.cm-lintRange-error': { backgroundColor: 'var(--danger-soft)' },
    '.cm-tooltip': {
      overflow: 'hidden',
      border: '1px solid var(--edge)',
      borderRadius: '6px',
      background: 'var(--surface)',
      boxShadow: 'var(--shadow)',
    },
    '.cm-tooltip.cm-tooltip-autocomplete > ul': { font: '13px var(--mono)' },
    '.cm-tooltip.cm-tooltip-autocomplete > ul > li': { padding: '4px 10px' },
    '.cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]': {
      background: 'var(--accent-soft)',
      color: 'var(--text)',
    },
    '.cm-completionDetail': { marginLeft: '12px', color: 'var(--muted)', fontStyle: 'normal' },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.typeName, tags.null, tags.bool], color: 'var(--accent)' },
      { tag: tags.string, color: 'var(--good)' },
      { tag: tags.special(tags.string), color: 'var(--text)' },
      { tag: tags.number, color: 'var(--warning)' },
      { tag: tags.comment, color: 'var(--muted)' },
    ]),
  ),
];
