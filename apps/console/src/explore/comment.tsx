import { MessageSquare } from 'lucide-react';
import { request } from '../api/client';
import { SetCommentMutation } from '../api/generated';
import { inputOf } from '../shell/address';
import { ChangeDialog } from '../ui/change';
import { TextArea } from '../ui/form';
import type { About } from './subject';

export function EditComment({
  subject,
  column,
  comment,
}: About & { column?: string; comment: string | null }) {
  return (
    <ChangeDialog
      title={`Comment on ${column ?? subject.name}`}
      label={<MessageSquare />}
      look="icon"
      submit="Save"
      done="The comment is saved"
      change={(form) =>
        request(SetCommentMutation, { on: inputOf(subject), column, comment: form.text('comment') || null })
      }
    >
      <TextArea label="Comment" name="comment" defaultValue={comment ?? ''} rows={5} />
    </ChangeDialog>
  );
}
