import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { isAdmin, principalIdsOf, type SecurableKind } from '#lib/policy';
import { formatName } from '#lib/sql';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { searchSql, swapsOf } from './search-sql.js';

export interface SearchHit {
  readonly kind: SecurableKind | 'COLUMN';
  /** For a column, that of its table. */
  readonly fullName: string;
  readonly column: string | null;
  readonly matched: 'NAME' | 'COMMENT' | 'TAG';
  readonly text: string;
  /** From 0 to 1. */
  readonly score: number;
}

type HitRow = Pick<SearchHit, 'matched' | 'text' | 'score'> & {
  kind: SecurableKind;
  name: string[];
  path: string[] | null;
  rank: string;
};

const MAX_SEARCH_LENGTH = 200;
/** Low enough for two swapped letters in a five-letter word. */
const SIMILARITY_THRESHOLD = '0.3';

/** Finds names, columns, comments and tags by trigram similarity, best first. */
@Injectable()
export class Search {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
  ) {}

  search(caller: Caller, text: string, page: PageRequest): Promise<Page<SearchHit>> {
    return this.gatekeeper.read(caller, 'SEARCH', async (subject) => {
      if (text.length > MAX_SEARCH_LENGTH)
        throw new WeirError('LIMIT_EXCEEDED', `A search is limited to ${MAX_SEARCH_LENGTH} characters`);
      const { limit, after = '0' } = pageBounds(page);
      if (!/^\d{1,9}$/.test(after))
        throw new WeirError('INVALID_ARGUMENT', 'The cursor is not one of this search');
      await this.database.query(`SELECT set_config('pg_trgm.word_similarity_threshold', $1, true)`, [
        SIMILARITY_THRESHOLD,
      ]);
      const swaps = swapsOf(text.trim());
      const rows = await this.database.query<HitRow>(searchSql(isAdmin(subject), swaps !== undefined), [
        principalIdsOf(subject),
        text.trim(),
        limit + 1,
        after,
        ...(swaps ? [swaps] : []),
      ]);
      const { items, ...paging } = toPage(rows, limit, ({ rank }) => rank);
      return {
        ...paging,
        items: items.map(({ kind, name, path, matched, text: found, score }) => ({
          kind: path ? 'COLUMN' : kind,
          fullName: formatName(name),
          column: path && formatName(path),
          matched,
          text: found,
          score,
        })),
      };
    });
  }
}
