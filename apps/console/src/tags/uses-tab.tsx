import { Link } from 'wouter';
import { TagAssignmentsQuery, TagRulesQuery } from '../api/generated';
import { usePaged } from '../api/hooks';
import { ColumnLink } from '../explore/column-link';
import type { About } from '../explore/subject';
import { addressOf, addressOfObject } from '../shell/address';
import { inWords } from '../ui/format';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Badge, ObjectLink } from '../ui/values';
import { Definition } from './definition';

export default function UsesTab({ subject }: About) {
  const assignments = usePaged(
    TagAssignmentsQuery,
    { name: subject.fullName },
    ({ tag }) => tag?.assignments,
  );
  const rules = usePaged(TagRulesQuery, { name: subject.fullName }, ({ tag }) => tag?.rules);
  return (
    <>
      <Definition subject={subject} isUnused={assignments.data?.length === 0 && rules.data?.length === 0} />
      <Section
        title="Objects and columns"
        about="Among what you may see. Whatever lies in a tagged catalog or schema inherits the tag."
        actions={
          <Link href={addressOf('access', { tab: 'reports', tag: subject.name })}>Who can read them</Link>
        }
      >
        <PagedTable
          label="Objects and columns"
          list={assignments}
          empty={<Empty title="Nothing that you may see has it" />}
          columns={[
            ['Object', ({ object }) => <ObjectLink to={object} />],
            ['Column', ({ object, column }) => column && <ColumnLink table={object} column={column} />],
            [
              'Value',
              ({ value, propagated }) => (
                <div className="row">
                  {value}
                  {propagated && <Badge>propagated</Badge>}
                </div>
              ),
            ],
          ]}
        />
      </Section>
      <Section
        title="Policies and floors"
        about="The policies on what you manage, and the retention floors on what you may see."
      >
        <PagedTable
          label="Policies and floors"
          list={rules}
          empty={<Empty title="None of those goes by it" />}
          columns={[
            [
              'Name',
              ({ kind, name, on }) => {
                const place =
                  kind === 'RETENTION_FLOOR' ? { tab: 'retention' } : { tab: 'policies', policy: name };
                return <Link href={addressOfObject(on, place)}>{name}</Link>;
              },
            ],
            ['Kind', ({ kind }) => inWords(kind)],
            ['Set on', ({ on }) => <ObjectLink to={on} />],
          ]}
        />
      </Section>
    </>
  );
}
