import { useState } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { request } from '../api/client';
import { EraseMutation, ErasuresQuery } from '../api/generated';
import { usePaged } from '../api/hooks';
import { addressOf, partsOf } from '../shell/address';
import { Field, onSubmit, pairOf, TextArea, type Values } from '../ui/form';
import { pairText } from '../ui/format';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Time } from '../ui/values';
import { Certificates } from './certificates';
import { ErasureState } from './erasure-state';
import { MatchingField, matchingOf } from './matching';
import { RehearsedDialog } from './rehearsal';

function erase(form: Values, dryRun: boolean) {
  const name = form.text('scope');
  const { key: tag, value: tagValue } = pairOf(form.text('tag'));
  const follow = form.optional('follow') ? pairOf(form.text('follow')) : undefined;
  const kind = (['CATALOG', 'SCHEMA'] as const)[partsOf(name).length - 1] ?? 'TABLE';
  const values = form
    .raw('values')
    .split(/\r?\n/)
    .filter((value) => value.trim() !== '');
  return request(EraseMutation, {
    values,
    tag,
    tagValue,
    followTag: follow?.key,
    followTagValue: follow?.value,
    in: { kind, name },
    matching: matchingOf(form),
    dryRun,
    async: !dryRun,
  });
}

export function Erasures() {
  const [subject, setSubject] = useState('');
  return (
    <Section
      title="Erasures"
      about="Each leaves a certificate for every table that it reaches."
      actions={
        <RehearsedDialog
          title="Erase a subject"
          label="Erase"
          run={erase}
          report={(reply) => <Certificates {...reply.erase.erasure} />}
          confirm={(reply) => reply.erase.erasure.scope}
          remedies={() => ({ NOT_FOUND: "Check the name, and the tags on each table's Columns tab." })}
          onStarted={(reply) => navigate(addressOf('retention', { erasure: reply.erase.erasure.id }))}
        >
          <p>
            Deletes the rows in which a tagged column has one of the values, and the files of old versions
            that hold them.
          </p>
          <TextArea
            label="Values"
            name="values"
            hint="One on each line."
            autoComplete="off"
            spellCheck={false}
            rows={2}
            required
          />
          <div className="halves">
            <Field label="By tag" name="tag" placeholder="key or key=value" required />
            <Field label="In" name="scope" placeholder="A catalog, a schema or a table" required />
          </div>
          <Field
            label="Follow tag"
            name="follow"
            placeholder="key or key=value"
            hint="Optional. Collects the subject's keys, such as a customer id, from columns with this tag, and erases every row with those keys too."
          />
          <MatchingField />
        </RehearsedDialog>
      }
    >
      <Search value={subject} onChange={setSubject} />
      <PagedTable
        label="Erasures"
        list={usePaged(ErasuresQuery, { value: subject || undefined }, (data) => data.erasures)}
        empty={<Empty title={subject ? 'No erasure that you may see names this value' : 'No erasure yet'} />}
        columns={[
          [
            'Asked',
            ({ id, createdAt }) => (
              <Link className="object" href={addressOf('retention', { erasure: id })}>
                <Time at={createdAt} />
              </Link>
            ),
          ],
          ['In', ({ scope }) => scope],
          ['By tag', ({ tag, tagValue }) => pairText({ key: tag, value: tagValue })],
          ['By', ({ principal }) => principal],
          ['State', (erasure) => <ErasureState {...erasure} />],
        ]}
      />
    </Section>
  );
}

/** The value names a person, so it stays out of the address and the browser's history. */
function Search({ value, onChange }: { value: string; onChange(value: string): void }) {
  const [typed, setTyped] = useState('');
  const showAll = () => {
    setTyped('');
    onChange('');
  };
  return (
    <form className="filters padded" onSubmit={onSubmit(() => onChange(typed))}>
      <Field
        label="Find by subject"
        placeholder="The whole value"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <button>Find</button>
      {value && (
        <button type="button" className="quiet" onClick={showAll}>
          Show all
        </button>
      )}
    </form>
  );
}
