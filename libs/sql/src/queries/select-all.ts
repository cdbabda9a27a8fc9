import type { FromSyntax, QueryBody, QuerySyntax, Syntax } from '#lib/expr';

export const queryOfBody = (body: QueryBody): QuerySyntax => ({ kind: 'query', with: [], body, orderBy: [] });

/** `SELECT * FROM from WHERE where`. */
export function selectAll(from: FromSyntax, where?: Syntax): QuerySyntax {
  return queryOfBody({ kind: 'select', items: [{ kind: 'star' }], from, where });
}
