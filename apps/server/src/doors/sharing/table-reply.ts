import type { QueryResult, SharedTable, TableMetadata } from '#lib/sharing';
import type { StreamedReply } from '../../http/stream-reply.js';
import { FORMATS } from './actions.js';
import type { Capabilities } from './requests.js';

export const VERSION_HEADER = 'delta-table-version';
const CHUNK_CHARACTERS = 2 ** 16;

interface Asked extends Capabilities {
  /** The request named a version or a time. */
  readonly historic: boolean;
  readonly paged: boolean;
}

/** The reply to `metadata`, `query` or `changes`. */
export function tableReply(
  result: SharedTable & Partial<QueryResult & TableMetadata>,
  asked: Asked,
): StreamedReply {
  const { table, files = [], nextPageToken, refreshToken } = result;
  // Every client reads the parquet format, but not with types that need a table feature.
  const preferred = table.schema.features.length > 0 ? 'delta' : 'parquet';
  const chosen = asked.formats.includes(preferred) ? preferred : asked.formats[0]!;
  const format = FORMATS[chosen];
  const version = table.changes?.from ?? table.version;
  const stamp = asked.historic ? { version, timestamp: table.timestamp.getTime() } : undefined;

  function* actions(): Iterable<unknown> {
    yield format.protocol(result);
    yield format.metadata(result, asked.historic || chosen === 'delta' ? version : undefined);
    for (const linked of files) {
      const { change, time } = linked.file;
      yield format.file(linked, change ? { version: change.version, timestamp: time } : stamp);
    }
    // The Python client fails on this line, so it goes only to those that asked for something in it.
    if (asked.endStreamAction || asked.paged || refreshToken) {
      const earliest = files.reduce((min, { expiresAt }) => Math.min(min, expiresAt), Infinity);
      const minUrlExpirationTimestamp = files.length > 0 ? earliest : undefined;
      yield { endStreamAction: { refreshToken, nextPageToken, minUrlExpirationTimestamp } };
    }
  }

  const headers = {
    'content-type': 'application/x-ndjson; charset=utf-8',
    [VERSION_HEADER]: version,
    'delta-sharing-capabilities': `responseformat=${chosen}${asked.endStreamAction ? ';includeendstreamaction=true' : ''}`,
    ...(asked.fileIdHash && { fileidhash: asked.fileIdHash }),
  };
  return { headers, body: linesOf(actions()) };
}

async function* linesOf(actions: Iterable<unknown>): AsyncIterable<Uint8Array> {
  let text = '';
  for (const action of actions) {
    // The Python client splits lines at these characters too.
    text += `${JSON.stringify(action).replaceAll(/[\u0085\u2028\u2029]/g, escaped)}\n`;
    if (text.length < CHUNK_CHARACTERS) continue;
    yield Buffer.from(text);
    text = '';
  }
  if (text) yield Buffer.from(text);
}

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
