import {
  acceptCompletion,
  autocompletion,
  closeCompletion,
  type CompletionSource,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { keywordCompletionSource } from '@codemirror/lang-sql';
import { setDiagnostics } from '@codemirror/lint';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { ApiError } from '../api/client';
import { completeNames } from './completion';
import { dialect } from './dialect';
import { run } from './run';
import { theme } from './theme';

/** A statement can hold a secret, so the text goes with the session. */
const DRAFT = 'weir.sql';
const MOST_KEPT = 1_000_000;

export function createEditor(host: HTMLElement, onSelect: (hasSelection: boolean) => void): EditorView {
  // In a shadow root CodeMirror needs no <style> element, which the content security policy forbids.
  const root = host.shadowRoot ?? host.attachShadow({ mode: 'open' });
  return new EditorView({
    root,
    parent: root,
    doc: sessionStorage.getItem(DRAFT) ?? '',
    extensions: [
      keymap.of([
        { key: 'Mod-Enter', run: (view) => Boolean(runText(view)) },
        { key: 'Tab', run: acceptCompletion },
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      dialect.language,
      theme,
      history(),
      lineNumbers(),
      placeholder('SHOW CATALOGS'),
      autocompletion({ override: [completeNames, completeKeywords], icons: false }),
      EditorView.lineWrapping,
      EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
      EditorView.contentAttributes.of({ 'aria-label': 'Statements', tabindex: '0' }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        onSelect(!state.selection.main.empty);
        if (docChanged)
          sessionStorage.setItem(DRAFT, state.doc.length > MOST_KEPT ? '' : state.doc.toString());
      }),
    ],
  });
}

/** Chrome would carry the selection's colour over in a style attribute, which the policy forbids too. */
function typeOverSelection({ inputType, data }: InputEvent, view: EditorView): boolean {
  if (inputType !== 'insertText' || data === null || view.state.selection.main.empty) return false;
  view.dispatch(view.state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
  return true;
}

const keywords = keywordCompletionSource(dialect, true);
const completeKeywords: CompletionSource = (at) => (at.matchBefore(/\.\w*/) ? null : keywords(at));

/** Runs the selection, or else everything, and marks the place of an error. */
export async function runText(view: EditorView): Promise<void> {
  const { doc, selection } = view.state;
  const { from, to } = selection.main.empty ? { from: 0, to: doc.length } : selection.main;
  closeCompletion(view);
  view.dispatch(setDiagnostics(view.state, []));
  // Blanks stand in for what precedes the selection, so that the server counts lines as the editor does.
  const outcome = await run(doc.sliceString(0, from).replaceAll(/[^\n]/g, ' ') + doc.sliceString(from, to));
  if (outcome?.state !== 'failed' || view.state.doc !== doc) return;
  const { error } = outcome;
  if (error instanceof ApiError && error.position && error.position.line <= doc.lines)
    mark(view, error.position, error.message);
}

function mark(view: EditorView, { line, column }: { line: number; column: number }, message: string): void {
  const { from: start, to: end } = view.state.doc.line(line);
  const from = Math.min(start + column - 1, end);
  const to = view.state.wordAt(from)?.to ?? from;
  const range = { from, to: Math.min(Math.max(to, from + 1), end) };
  view.dispatch(setDiagnostics(view.state, [{ ...range, severity: 'error', message }]), {
    effects: EditorView.scrollIntoView(from),
  });
}
