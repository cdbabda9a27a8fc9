import { Tag } from 'lucide-react';
import { useRef, useState } from 'react';
import { ReviewDialog } from '../access/review';
import type { TagFieldsFragment } from '../api/generated';
import { inputOf } from '../shell/address';
import { Check, Field, pairOf } from '../ui/form';
import { pairText } from '../ui/format';
import { Callout } from '../ui/states';
import { Badge } from '../ui/values';
import type { About } from './subject';

const KEY_IS_REQUIRED = 'Key is required';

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
      <TagFields own={own} />
    </ReviewDialog>
  );
}

function TagFields({ own }: { own: readonly TagFieldsFragment[] }) {
  const [key, setKey] = useState('');
  const [value, setValue] = useState('');
  const [unset, setUnset] = useState(0);
  const valueInput = useRef<HTMLInputElement>(null);
  const lacksKey = !key.trim() && (value.trim() !== '' || unset === 0);
  const typeKey = (text: string) => {
    if (!text.includes('=')) return setKey(text);
    const pair = pairOf(text);
    setKey(pair.key);
    if (pair.value) setValue(pair.value);
    valueInput.current?.focus();
  };
  return (
    <>
      <div className="halves">
        <Field
          ref={(input) => input?.setCustomValidity(lacksKey ? KEY_IS_REQUIRED : '')}
          label="Key"
          name="key"
          placeholder="pii_type"
          value={key}
          onChange={({ target }) => typeKey(target.value)}
        />
        <Field
          ref={valueInput}
          label="Value"
          name="value"
          placeholder="Optional"
          value={value}
          onChange={({ target }) => setValue(target.value)}
        />
      </div>
      {lacksKey && value.trim() && <Callout tone="danger">{KEY_IS_REQUIRED}</Callout>}
      {own.length > 0 && (
        <fieldset
          className="choices"
          onChange={({ currentTarget }) => setUnset(currentTarget.querySelectorAll(':checked').length)}
        >
          <legend>Take off</legend>
          {own.map((tag) => (
            <Check key={tag.key} name="unset" value={tag.key} label={pairText(tag)} />
          ))}
        </fieldset>
      )}
    </>
  );
}
