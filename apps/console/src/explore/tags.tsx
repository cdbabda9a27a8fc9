import { Tag } from 'lucide-react';
import { ReviewDialog } from '../access/review';
import type { TagFieldsFragment } from '../api/generated';
import { inputOf } from '../shell/address';
import { Check, Field } from '../ui/form';
import { pairText } from '../ui/format';
import { Badge } from '../ui/values';
import type { About } from './subject';

interface TagsProps {
  tags: readonly TagFieldsFragment[];
  /** By key, the source from which a tag came through lineage. */
  propagated?: ReadonlyMap<string, string>;
}

export function Tags({ tags, propagated }: TagsProps) {
  return tags.map((tag) => (
    <Badge key={tag.key} tone="info">
      {pairText(tag)}
      {tag.inheritedFrom && <em>inherited from {tag.inheritedFrom}</em>}
      {propagated?.has(tag.key) && <em>propagated from {propagated.get(tag.key)}</em>}
    </Badge>
  ));
}

export function EditTags({ subject, column, tags }: About & TagsProps & { column?: string }) {
  const own = tags.filter((tag) => !tag.inheritedFrom);
  return (
    <ReviewDialog
      title={`Tag ${column ?? subject.name}`}
      label={<Tag />}
      look="icon"
      managedBy={subject.managedBy}
      propose={(form) => {
        const key = form.text('key');
        const set = key ? [{ key, value: form.optional('value') }] : [];
        return { tags: { on: inputOf(subject), column, set, unset: form.checked('unset') } };
      }}
    >
      <div className="halves">
        <Field label="Key" name="key" placeholder="pii_type" required={own.length === 0} />
        <Field label="Value" name="value" placeholder="Optional" />
      </div>
      {own.length > 0 && (
        <fieldset className="choices">
          <legend>Take off</legend>
          {own.map((tag) => (
            <Check key={tag.key} name="unset" value={tag.key} label={pairText(tag)} />
          ))}
        </fieldset>
      )}
    </ReviewDialog>
  );
}
