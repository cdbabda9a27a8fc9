import { UserRound } from 'lucide-react';
import { useState } from 'react';
import { manages, type About } from '../explore/subject';
import { useParams } from '../shell/address';
import { Field, onSubmit } from '../ui/form';
import { Empty, Refused } from '../ui/states';
import { Side } from './preview-side';

export function PreviewTab({ subject }: About) {
  const [{ as, beside }, setParams] = useParams();
  // Never in the URL: a link must not be able to put SQL in a steward's request.
  const [where, setWhere] = useState<string>();
  const [run, setRun] = useState(0);
  const runAgain = () => setRun((last) => last + 1);
  if (!manages(subject))
    return <Refused>Previewing as another principal needs MANAGE on {subject.fullName}.</Refused>;
  const principals = [...new Set([as, beside])].filter((principal) => principal !== undefined);
  return (
    <>
      <form
        key={`${as} ${beside}`}
        className="filters"
        onSubmit={onSubmit((form) => {
          setWhere(form.optional('where'));
          runAgain();
          setParams({ as: form.text('as'), beside: form.text('beside') });
        })}
      >
        <Field label="Preview as" name="as" defaultValue={as} placeholder="A principal" required />
        <Field label="Beside" name="beside" defaultValue={beside} placeholder="Another, to compare" />
        <Field label="Where" name="where" defaultValue={where} placeholder="An SQL condition" />
        <button className="primary">Preview</button>
      </form>
      {principals.length === 0 && (
        <div className="card">
          <Empty title="See this table through someone else's eyes" icon={<UserRound />}>
            You get their rows only as far as you may see them yourself. Each preview is audited.
          </Empty>
        </div>
      )}
      <div className="halves">
        {principals.map((principal) => (
          <Side key={principal} {...{ subject, principal, where, run, runAgain }} />
        ))}
      </div>
    </>
  );
}
