import {
  ReadableByQuery,
  TagReadersQuery,
  type SecurableInput,
  type TagReadingFragment,
} from '../../api/generated';
import { cache } from '../../api/cache';
import { partsOf, useParams } from '../../shell/address';
import { Field, onSubmit, pairOf, Select } from '../../ui/form';
import { formatTime, inWords } from '../../ui/format';
import { Callout, Empty } from '../../ui/states';
import { Badge, Named } from '../../ui/values';
import { MaskResults } from '../access-tab';
import { Report } from './report';

interface Scope {
  readonly within: SecurableInput | undefined;
  readonly asOf: string | undefined;
}

export default function Reports() {
  const [{ tag, principal, within, asOf }, setParams] = useParams();
  const time = asOf ? new Date(asOf) : undefined;
  const isBadTime = time !== undefined && Number.isNaN(time.getTime());
  const scope: Scope = {
    within: within ? { kind: partsOf(within).length > 1 ? 'SCHEMA' : 'CATALOG', name: within } : undefined,
    asOf: isBadTime ? undefined : time?.toISOString(),
  };
  return (
    <div className="stack">
      <form
        key={JSON.stringify([tag, principal, scope])}
        className="card padded filters"
        onSubmit={onSubmit((form) => {
          const at = form.optional('asOf');
          // The same question again asks for a fresh answer.
          void cache.invalidateQueries();
          setParams({
            tag: null,
            principal: null,
            [form.text('by')]: form.text('name'),
            within: form.text('within'),
            asOf: at && new Date(at).toISOString(),
          });
        })}
      >
        <Select
          label="Report"
          name="by"
          defaultValue={principal && !tag ? 'principal' : 'tag'}
          options={[
            ['tag', 'By tag'],
            ['principal', 'By principal'],
          ]}
        />
        <Field
          label="Tag or principal"
          name="name"
          defaultValue={tag ?? principal}
          placeholder="pii_type=email, or ana"
          required
        />
        <Field label="Catalog or schema" name="within" defaultValue={within} placeholder="catalog.schema" />
        <Field
          label="As of"
          name="asOf"
          type="datetime-local"
          step={1}
          defaultValue={scope.asOf && localInput(scope.asOf)}
        />
        <button className="primary">Show</button>
      </form>
      {isBadTime ? (
        <Callout tone="danger">The time in this address is not valid. Choose another under As of.</Callout>
      ) : tag ? (
        <ByTag tag={tag} scope={scope} />
      ) : principal ? (
        <ByPrincipal principal={principal} scope={scope} />
      ) : (
        <Empty title="Choose a tag or a principal">
          A report needs MANAGE or READ AUDIT, and counts views, clones and shares too.
        </Empty>
      )}
    </div>
  );
}

/** As a datetime-local input takes it. */
function localInput(at: string): string {
  const time = new Date(at);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

function describe({ within, asOf }: Scope): string {
  return `${asOf ? `As of ${formatTime(asOf)}` : 'Now'}${within ? `, in ${within.name}` : ''}. Each path is a row of its own.`;
}

/** Not a link, since an auditor may not open it. */
function objectOf({ table, objectKind }: Pick<TagReadingFragment, 'table' | 'objectKind'>) {
  return <Named name={table} note={objectKind === 'TABLE' ? null : inWords(objectKind)} />;
}

function pathOf({ through, note }: Pick<TagReadingFragment, 'through' | 'note'>) {
  return (
    <>
      {through ?? 'Directly'}
      <small>{note}</small>
    </>
  );
}

function ByTag({ tag, scope }: { tag: string; scope: Scope }) {
  return (
    <Report
      title={`Who can read ${tag}`}
      about={describe(scope)}
      operation={TagReadersQuery}
      variables={{ tag: pairOf(tag), ...scope }}
      columns={[
        [
          'Principal',
          ({ principal, kind }) => <Named name={principal} note={kind === 'USER' ? null : inWords(kind)} />,
        ],
        ['Object', objectOf],
        ['Column', ({ column }) => column],
        ['Tag value', ({ value }) => value],
        [
          'Served',
          ({ mask }) =>
            mask === 'CONDITIONAL' ? (
              <Badge tone="warning">Clear in some rows</Badge>
            ) : (
              <Badge tone={mask ? 'info' : 'warning'}>{mask ? `Masked: ${mask}` : 'Clear'}</Badge>
            ),
        ],
        ['Rows', ({ rows }) => inWords(rows)],
        ['Through', pathOf],
      ]}
      csv={{
        principal: (row) => row.principal,
        principal_kind: (row) => row.kind,
        table: (row) => row.table,
        object_type: (row) => row.objectKind,
        column: (row) => row.column,
        tag_value: (row) => row.value,
        mask: (row) => row.mask,
        rows: (row) => row.rows,
        through: (row) => row.through,
        note: (row) => row.note,
      }}
    />
  );
}

function ByPrincipal({ principal, scope }: { principal: string; scope: Scope }) {
  return (
    <Report
      title={`What ${principal} can read`}
      about={describe(scope)}
      operation={ReadableByQuery}
      variables={{ principal, ...scope }}
      columns={[
        ['Object', objectOf],
        [
          'Rows',
          ({ rows, predicate }) => (
            <>
              {inWords(rows)}
              {rows === 'FILTERED' && <small>{predicate}</small>}
            </>
          ),
        ],
        ['Masked', ({ masks }) => <MaskResults masks={masks} />],
        ['Through', pathOf],
        ['Grounds', ({ via }) => <span className="muted">{via.join('; ')}</span>],
      ]}
      csv={{
        principal: (row) => row.principal,
        table: (row) => row.table,
        object_type: (row) => row.objectKind,
        rows: (row) => row.rows,
        predicate: (row) => row.predicate,
        masks: (row) => row.masks.map(({ column, result }) => `${column}: ${result}`).join('; '),
        through: (row) => row.through,
        via: (row) => row.via.join('; '),
        note: (row) => row.note,
      }}
    />
  );
}
