import { Tag } from 'lucide-react';
import { useState } from 'react';
import { request } from '../api/client';
import { CreateTagMutation, MayCreateTagQuery, TagListQuery } from '../api/generated';
import { useOperation, usePaged } from '../api/hooks';
import { quoted } from '../shell/address';
import { ChangeDialog } from '../ui/change';
import { useDebounced } from '../ui/debounce';
import { Field } from '../ui/form';
import { Page } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { ObjectLink } from '../ui/values';
import { AllowedValues, AllowedValuesField, allowedValuesIn } from './allowed-values';

export default function TagsPage() {
  const [filter, setFilter] = useState('');
  const text = useDebounced(filter.trim());
  const tags = usePaged(TagListQuery, { like: text ? `*${text}*` : undefined }, (data) => data.tags, {
    steady: true,
  });
  const mayCreate = useOperation(MayCreateTagQuery, {}).data?.metastore.privileges.includes('CREATE TAG');
  return (
    <Page
      title="Tags"
      about="The keys that policies and retention floors go by. Open one to see where it is used."
      actions={mayCreate && <NewTag />}
    >
      <div className="filters">
        <Field
          label="Filter tags"
          type="search"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
        />
      </div>
      <div className="card">
        <PagedTable
          label="Tags"
          list={tags}
          empty={<Empty title={text ? 'No tag matches' : 'No tag yet'} icon={<Tag />} />}
          columns={[
            [
              'Key',
              (tag) => (
                <>
                  <ObjectLink to={tag}>{tag.name}</ObjectLink>
                  <small className="comment">{tag.comment}</small>
                </>
              ),
            ],
            ['Allowed values', ({ allowedValues }) => <AllowedValues values={allowedValues} />],
            ['Follows into copies', ({ propagates }) => (propagates ? 'Yes' : 'No')],
            ['Owner', ({ owner }) => owner],
          ]}
        />
      </div>
    </Page>
  );
}

function NewTag() {
  return (
    <ChangeDialog
      title="New tag"
      label="New tag"
      look="primary"
      submit="Create"
      done="The tag is created"
      change={(form) =>
        request(CreateTagMutation, {
          name: quoted(form.text('key')),
          allowedValues: allowedValuesIn(form),
          comment: form.optional('comment'),
        })
      }
    >
      <Field label="Key" name="key" placeholder="pii_type" required />
      <AllowedValuesField values={null} />
      <Field label="Comment" name="comment" />
    </ChangeDialog>
  );
}
