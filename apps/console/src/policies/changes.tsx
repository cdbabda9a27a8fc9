import type { ReactNode } from 'react';
import type { PolicyFieldsFragment } from '../api/generated';
import { inputOf } from '../shell/address';
import { pairText } from '../ui/format';
import { Table } from '../ui/table';
import { draftOf } from './draft';
import { fieldsOf, isSame, type Fields } from './fields';
import { Items } from './items';

type Part = string | readonly string[];

function partsOf(policy: PolicyFieldsFragment, fields: Fields): Record<string, Part> {
  const { rowFilter, columnMask } = draftOf(policy.kind, inputOf(policy.on), fields, policy);
  const mask = columnMask?.mask;
  const argument = mask?.kind === 'EXPRESSION' ? undefined : (mask?.count ?? mask?.expression);
  return {
    Mask: mask ? `${mask.kind}${argument === undefined ? '' : `(${argument})`}` : '',
    Expression: rowFilter || mask?.kind === 'EXPRESSION' ? fields.expression.trim() : '',
    Restrictive: fields.restrictive ? 'Yes' : 'No',
    Column: columnMask?.column ?? '',
    'Match columns': fields.matchColumns,
    'With tags': [(rowFilter ?? columnMask)?.withTags ?? []].flat().map(pairText),
    When: fields.when,
    To: fields.to ?? 'Everybody',
    Except: fields.except,
    Comment: fields.comment,
  };
}

interface ChangesProps {
  label: string;
  policy: PolicyFieldsFragment;
  fields: Fields;
}

/** Each part in which the fields differ from the policy. */
export function Changes({ label, policy, fields }: ChangesProps) {
  const [before, after] = [partsOf(policy, fieldsOf(policy)), partsOf(policy, fields)];
  const changed = Object.keys(before).filter((part) => !isSame(before[part], after[part]));
  if (changed.length === 0) return null;
  return (
    <div className="card policy-changes">
      <Table
        label={label}
        items={changed}
        columns={[
          [label, (part) => part],
          ['Old', (part) => shown(before[part])],
          ['New', (part) => shown(after[part])],
        ]}
      />
    </div>
  );
}

function shown(part: Part | undefined): ReactNode {
  if (!part?.length) return <em className="muted">None</em>;
  return typeof part === 'string' ? <code>{part}</code> : <Items items={part} />;
}
