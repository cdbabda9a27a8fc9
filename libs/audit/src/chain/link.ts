import { WeirError } from '#lib/errors';
import type { Database } from '#lib/store/internal';
import { AuditLinkEntity } from '../audit.entities.js';

export const LINK_PURPOSE = 'audit chain';

/** One link of the chain. Its keyed hash covers its record and every link before it. */
export interface Link {
  readonly position: number;
  readonly hash: string;
}

export const CHAIN_START: Link = { position: 0, hash: 'empty' };

export function linkContent(previous: Link, record: { seq: string; signature: string }): string {
  return JSON.stringify([previous.position + 1, previous.hash, record.seq, record.signature]);
}

export async function lastLink(database: Database): Promise<Link> {
  const [last] = await database.repository(AuditLinkEntity).find({ order: { position: 'DESC' }, take: 1 });
  return last ? { position: Number(last.position), hash: last.hash } : CHAIN_START;
}

export function formatHead({ position, hash }: Link): string {
  return `${position}:${hash}`;
}

export function parseHead(head: string): Link {
  const [, position, hash] = /^(\d{1,15}):([\w.-]+)$/.exec(head.trim()) ?? [];
  if (!hash) {
    throw new WeirError('INVALID_ARGUMENT', 'That is not a head of the audit trail', {
      suggestion: 'SHOW AUDIT HEAD gives one.',
    });
  }
  return { position: Number(position), hash };
}
