import { Injectable } from '@nestjs/common';
import { decideFromCatalog, type StoredSecurable, type ViewDefinition } from '#lib/catalog';
import { Authorizer, fieldsKnownTo, SecurableStore, TableStore, ViewStore } from '#lib/catalog/internal';
import { CHANGE_FIELDS } from '#lib/core';
import { typeName, type Field } from '#lib/expr';
import { ColumnTree, type Column, type Subject } from '#lib/policy';
import {
  bindingsOf,
  boundInOrder,
  knownFieldsOfView,
  mentionsIn,
  queryOfView,
  type PartlyKnown,
} from '#lib/query';
import { Database } from '#lib/store/internal';

interface KnownColumns extends PartlyKnown {
  /** The names that are hidden, in the object and in all that it reads. */
  readonly hidden: readonly string[];
}

const UNKNOWN: KnownColumns = { all: [], known: [], hidden: [] };

const WORD = '[\\p{L}\\p{N}_]';

/** A match in a comment or a string counts too: a text cannot be shown in part. */
function mentionsAny(text: string, names: readonly string[]): boolean {
  return names.some((name) => {
    const pattern = name.replaceAll(/[\\^$.*+?()[\]{}|/]/g, '\\$&').replaceAll(/[`"]/g, '$&{1,2}');
    return new RegExp(`(?<!${WORD})${pattern}(?!${WORD})`, 'iu').test(text);
  });
}

/** Of a view that reads something hidden. Where Weir cannot check its query, only names can tell. */
function knownFieldsOf(
  subject: Subject,
  view: ViewDefinition,
  sources: ReadonlyMap<string, KnownColumns>,
  hidden: readonly string[],
): readonly Field[] {
  const query = view.sources && queryOfView(view.sql, view.functions);
  if (!query) {
    return view.fields.filter(
      ({ name, type }) =>
        !mentionsAny(name, hidden) && !(type.kind === 'struct' && mentionsAny(typeName(type), hidden)),
    );
  }
  const mentions = mentionsIn(query);
  const tables = view.sources.map(({ id }, place) => {
    const { all, known } = sources.get(id) ?? UNKNOWN;
    const more = mentions[place]?.[0].kind === 'changes' ? CHANGE_FIELDS : [];
    return { all: [...all, ...more], known: [...known, ...more] };
  });
  const bound = { ...view, ...boundInOrder(query, view.sources) };
  return knownFieldsOfView(bound, tables, bindingsOf(subject, new Date()));
}

/** Keeps hidden columns out of what is told about views. It runs inside the Gatekeeper's read. */
@Injectable()
export class ViewVisibility {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly views: ViewStore,
  ) {}

  /** The columns that the view has for the subject, and its text unless that names a hidden one. */
  async of(
    subject: Subject,
    view: ViewDefinition,
  ): Promise<{ fields: readonly Field[]; sql: string | null }> {
    const { known, hidden } = await this.ofView(subject, view, new Map([[view.id, undefined]]));
    return { fields: known, sql: mentionsAny(view.sql, hidden) ? null : view.sql };
  }

  /** In `visited`, a view that rests on itself has no value yet. */
  private async ofView(
    subject: Subject,
    view: ViewDefinition,
    visited: Map<string, KnownColumns | undefined>,
  ): Promise<KnownColumns> {
    const sources = new Map<string, KnownColumns>();
    for (const source of await this.sourcesOf(view)) {
      if (!visited.has(source.id)) {
        visited.set(source.id, undefined);
        const known = await (source.kind === 'VIEW'
          ? this.ofView(subject, await this.views.get(source.id), visited)
          : this.ofTable(subject, source));
        visited.set(source.id, known);
      }
      sources.set(source.id, visited.get(source.id) ?? UNKNOWN);
    }
    const hidden = [...new Set([...sources.values()].flatMap((source) => source.hidden))];
    const all = view.fields;
    if (hidden.length === 0) return { all, known: all, hidden };
    const known = knownFieldsOf(subject, view, sources, hidden);
    const absent = all.filter(({ name }) => !known.some((field) => field.name === name));
    return { all, known, hidden: [...hidden, ...absent.map(({ name }) => name)] };
  }

  private async ofTable(subject: Subject, securable: StoredSecurable): Promise<KnownColumns> {
    const table = await this.tables.get(securable);
    const access = await this.authorizer.accessTo(subject, securable);
    const fields = fieldsKnownTo(access, table, decideFromCatalog(subject, table));
    const known = new ColumnTree(fields);
    const hiddenAmong = (columns: readonly Column[]): string[] =>
      columns.flatMap((column) => (known.byId(column.id) ? hiddenAmong(column.children) : column.field.name));
    return {
      all: table.shape.fields,
      known: fields,
      hidden: hiddenAmong(new ColumnTree(table.shape.fields).roots),
    };
  }

  /** Where its SQL could not be traced, whatever has a name that stands in it. */
  private async sourcesOf({ id, sources, sql }: ViewDefinition): Promise<StoredSecurable[]> {
    const ids =
      sources ??
      (await this.database.query<{ id: string }>(
        `WITH traced AS (SELECT source_id AS id FROM lineage_edges WHERE target_id = $1 AND evidence = 'WEIR')
             TABLE traced UNION SELECT id FROM securables
             WHERE NOT EXISTS (TABLE traced) AND kind IN ('TABLE', 'VIEW') AND name = ANY($2::text[])`,
        [id, sql.toLowerCase().match(new RegExp(`(?<=\`)[^\`]+(?=\`)|${WORD}+`, 'gu')) ?? []],
      ));
    return this.securables.byIds([...new Set(ids.map((row) => row.id))]);
  }
}
