import type { EditorView } from '@codemirror/view';
import { Play, Square } from 'lucide-react';
import { useCallback, useRef, useState } from 'react';
import { Page } from '../ui/page';
import { useStore } from '../ui/store';
import { createEditor, runText } from './editor';
import { Outcome } from './outcome';
import { cancel, context, latestRun } from './run';
import './sql.css';

// The text is never taken from the URL: a link must not be able to put SQL before a steward.
export default function SqlPage() {
  const run = useStore(latestRun);
  const { catalog, schema } = useStore(context);
  const [hasSelection, setHasSelection] = useState(false);
  const editor = useRef<EditorView>(null);
  const mount = useCallback((host: HTMLDivElement) => {
    const view = (editor.current = createEditor(host, setHasSelection));
    view.focus();
    return () => view.destroy();
  }, []);
  const isRunning = run.state === 'running';
  return (
    <Page title="SQL" about="Statements run as you, at once and without a review.">
      <div className="card sql-editor">
        <div ref={mount} />
        <div className="row">
          <button
            className="primary"
            disabled={isRunning}
            onClick={({ detail }) => detail < 2 && editor.current && runText(editor.current)}
          >
            <Play /> {hasSelection ? 'Run selection' : 'Run'}
          </button>
          <button disabled={!isRunning} onClick={cancel}>
            <Square /> Cancel
          </button>
          {catalog && (
            <>
              <span>
                Using <code>{schema ? `${catalog}.${schema}` : catalog}</code>
              </span>
              <button className="quiet" onClick={() => context.set({})}>
                Stop using
              </button>
            </>
          )}
          <small>Ctrl-Enter runs, and Ctrl-Space completes a name.</small>
        </div>
      </div>
      <Outcome run={run} />
    </Page>
  );
}
