import { ApiError, hasCode } from '../api/client';
import { CheckPolicyQuery } from '../api/generated';
import { ONCE, useOperation } from '../api/hooks';
import { Callout } from '../ui/states';
import { Reload } from './conflict';
import { isCheckable, type Draft } from './draft';

/** The server's own check, run as the steward types. */
export function Verdict({ draft }: { draft: Draft }) {
  const { data, error } = useOperation(CheckPolicyQuery, draft, { ...ONCE, enabled: isCheckable(draft) });
  const expression = draft.rowFilter?.expression ?? draft.columnMask?.mask.expression ?? '';
  return (
    <div className="verdict" aria-live="polite">
      {error ? (
        <Callout tone="danger">
          {hasCode(error, 'EDIT_CONFLICT') ? <Reload /> : error.message}
          {error instanceof ApiError && error.position && hasOneText(draft) && (
            <Place text={expression} {...error.position} />
          )}
        </Callout>
      ) : (
        data && <Callout tone="good">The policy is valid.</Callout>
      )}
    </div>
  );
}

/** A position does not say which field it is in. */
function hasOneText({ rowFilter, columnMask }: Draft): boolean {
  return !(rowFilter ?? columnMask)?.when && !columnMask?.matchColumns;
}

function Place({ text, line, column }: { text: string; line: number; column: number }) {
  const written = text.split('\n')[line - 1] ?? '';
  const [, word, rest] = /^(\w+|.?)(.*)$/s.exec(written.slice(column - 1)) ?? [];
  return (
    <p className="code comment">
      {written.slice(0, column - 1)}
      <mark>{word || '…'}</mark>
      {rest}
    </p>
  );
}
