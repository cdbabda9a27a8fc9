import { session } from '../session/session';
import { createStore } from './store';

const GOOD_NEWS_MS = 4000;

interface Notice {
  readonly id: number;
  readonly tone: 'good' | 'warning' | 'danger';
  readonly text: string;
  readonly error: Error | undefined;
}

export const notices = createStore<readonly Notice[]>([]);
let lastId = 0;

session.subscribe(() => notices.set([]));

/** Warnings and errors stay until they are dismissed. */
export function notify(tone: Notice['tone'], text: string, error?: Error): void {
  const id = ++lastId;
  notices.set([...notices.get().filter((other) => other.text !== text), { id, tone, text, error }]);
  if (tone === 'good') setTimeout(() => dismiss(id), GOOD_NEWS_MS);
}

export function notifyOf(error: Error): void {
  notify('danger', error.message, error);
}

export function dismiss(id: number): void {
  notices.set(notices.get().filter((notice) => notice.id !== id));
}
