import { WeirError } from '#lib/errors';
import { isAdmin, type Subject } from '#lib/policy';

export function requireAdmin(subject: Subject, deed: string): void {
  if (!isAdmin(subject)) throw new WeirError('PERMISSION_DENIED', `Only an admin can ${deed}`);
}
