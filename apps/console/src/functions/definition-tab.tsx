import { FunctionDetailsQuery, type FunctionFieldsFragment } from '../api/generated';
import { useOperation } from '../api/hooks';
import { manages, type About } from '../explore/subject';
import { partsOf } from '../shell/address';
import { inWords } from '../ui/format';
import { Facts, Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { byPosition, Table } from '../ui/table';
import { ObjectLink, Snippet } from '../ui/values';
import { ReplaceFunction } from './editor';

type User = NonNullable<FunctionDetailsQuery['function']>['usedBy'][number];

export default function DefinitionTab({ subject }: About) {
  return (
    <Loaded query={useOperation(FunctionDetailsQuery, { name: subject.fullName })}>
      {({ function: found }) =>
        found && (
          <>
            <Definition subject={subject} definition={found.definition} />
            <Section title="Impact" about="What calls it, directly or through other functions.">
              <Table
                label="Callers"
                items={found.usedBy}
                keyOf={byPosition}
                empty={<Empty title="No policy, view or function calls it" />}
                columns={[
                  ['Kind', ({ kind }) => inWords(kind)],
                  ['Name', (user) => <Caller {...user} />],
                ]}
              />
            </Section>
          </>
        )
      }
    </Loaded>
  );
}

function Definition({ subject, definition }: About & { definition: FunctionFieldsFragment }) {
  const { parameters, returns, body, readsTable } = definition;
  return (
    <Section
      title="Definition"
      actions={manages(subject) && <ReplaceFunction subject={subject} definition={definition} />}
    >
      <div className="padded stack">
        {body === null ? (
          <p className="muted">Seeing its body needs EXECUTE or MANAGE.</p>
        ) : (
          <Snippet label="the body" text={body} />
        )}
        <Facts
          facts={[
            ['Returns', <code key="">{returns}</code>],
            ['Reads', readsTable && 'A mapping table'],
          ]}
        />
      </div>
      <Table
        label="Parameters"
        items={parameters}
        columns={[
          ['Parameter', ({ name }) => <strong>{name}</strong>],
          ['Type', ({ type }) => <code>{type}</code>],
          ['Default', (parameter) => <code>{parameter.default}</code>],
          ['Comment', ({ comment }) => comment],
        ]}
      />
    </Section>
  );
}

function Caller({ kind, name, on }: User) {
  if (name === null) return <span className="muted">Hidden from you</span>;
  if (kind === 'FUNCTION' || kind === 'VIEW') return <ObjectLink to={{ kind, fullName: name }} />;
  if (on === null) return name;
  const holder = (['CATALOG', 'SCHEMA'] as const)[partsOf(on).length - 1] ?? 'TABLE';
  return (
    <>
      <strong>{name}</strong> on <ObjectLink to={{ kind: holder, fullName: on }} tab="policies" />
    </>
  );
}
