import { Injectable } from '@nestjs/common';
import { Any, type Repository } from 'typeorm';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, type RegisteredTable, type StoredAccess, Tags, targetOf } from '#lib/catalog';
import { Authorizer, SecurableStore, TableStore } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { Reader } from '#lib/governed-read';
import { Gatekeeper } from '#lib/identity';
import { ColumnTree, pathKey, type Subject } from '#lib/policy';
import { formatName, type Name, parseStatements, type Statement, type Target } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { classify, leavesOf, mayHoldPersonalData, type Evidence } from './classify.js';
import { SampleVisibility } from './sample-visibility.js';
import { TagSuggestionEntity } from './tag-suggestion.entity.js';

const KEY = 'pii_type';
const SAMPLE_SIZE = 1000;

export interface TagSuggestion extends Evidence {
  readonly id: string;
  readonly path: Name;
  readonly column: string;
  readonly key: string;
}

/** Suggests tags for columns that seem to hold personal data. It keeps counts, and no value. */
@Injectable()
export class TagSuggestions {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly securables: SecurableStore,
    private readonly tables: TableStore,
    private readonly reader: Reader,
    private readonly tags: Tags,
    private readonly audit: AuditTrail,
  ) {}

  /**
   * The sample is an ordinary read by the steward, under their own filters and masks, so it replaces only the
   * suggestions for columns that they read in full. Resolves to warnings.
   */
  async suggest(caller: Caller, table: Target): Promise<string[]> {
    const action = 'SUGGEST TAGS';
    const look = async (
      subject: Subject,
    ): Promise<{ registered: RegisteredTable; visibility: SampleVisibility }> => {
      const access = await this.authorizer.manage(subject, table);
      const registered = await this.tables.get(access.securable);
      return { registered, visibility: new SampleVisibility(access, registered) };
    };
    const start = await this.gatekeeper.read(caller, action, look);
    const sample = start.visibility.showsAnything
      ? await this.sample(caller, start.registered.securable.fullName)
      : undefined;
    return this.gatekeeper.change(caller, action, async (subject) => {
      const { registered, visibility } = await look(subject);
      const { securable, shape } = registered;
      // Policies and the schema may have changed while the sample was read.
      const visibilities = [start.visibility, visibility];
      const columns = new ColumnTree(shape.fields).all.filter(mayHoldPersonalData);
      const judged = columns.filter(({ path }) => visibilities.every((each) => each.showsAllOf(path)));
      await this.suggestions.delete({
        tableId: securable.id,
        dismissed: false,
        columnId: Any(judged.map(({ id }) => id)),
      });
      for (const { id, path } of columns) {
        const isClear = visibilities.every((each) => each.showsValuesOf(path));
        const found = classify(path, (isClear ? sample?.get(pathKey(path)) : undefined) ?? []);
        if (!found) continue;
        const suggestion = { ...found, tableId: securable.id, columnId: id };
        await this.suggestions.createQueryBuilder().insert().values(suggestion).orIgnore().execute();
      }
      await this.audit.recordChange(caller, { action, object: auditObjectOf(securable) });
      return [...new Set(visibilities.flatMap((each) => each.warnings(columns.map(({ path }) => path))))];
    });
  }

  /** Those that are neither dismissed nor on a column that has the tag. Only a steward gets any. */
  list(caller: Caller, table: Target): Promise<TagSuggestion[]> {
    return this.gatekeeper.read(caller, 'SHOW TAG SUGGESTIONS', async (subject) =>
      this.openOn(await this.authorizer.see(subject, table)),
    );
  }

  /** Resolves to warnings. */
  accept(caller: Caller, id: string): Promise<string[]> {
    return this.gatekeeper.change(caller, 'SET TAGS', async (subject) => {
      const [{ path, key, value }, { securable }] = await this.find(subject, id);
      const change = { target: targetOf(securable), column: path, set: [{ key, value }] };
      return this.tags.change(caller, change, { refreshLog: false });
    });
  }

  /** It is not made again. */
  dismiss(caller: Caller, id: string): Promise<void> {
    const action = 'DISMISS TAG SUGGESTION';
    return this.gatekeeper.change(caller, action, async (subject) => {
      const [{ column, key, value }, { securable }] = await this.find(subject, id);
      await this.suggestions.update({ id }, { dismissed: true });
      await this.audit.recordChange(caller, {
        action,
        object: auditObjectOf(securable),
        before: { column, key, value },
      });
    });
  }

  private async sample(caller: Caller, fullName: string): Promise<Map<string, string[]>> {
    const statement = `SELECT * FROM ${fullName} LIMIT ${SAMPLE_SIZE}`;
    const [{ query }] = parseStatements(statement) as [Statement<'select'>];
    const rows = await this.reader.select({ ...caller, statement }, query);
    const { roots } = new ColumnTree(rows.columns.map((column) => ({ ...column, nullable: true })));
    const sample = new Map<string, string[]>();
    for await (const batch of rows.values()) {
      for (const [index, root] of roots.entries()) {
        for (const [{ path }, text] of batch.flatMap((row) => [...leavesOf(root, row[index])])) {
          const texts = sample.get(pathKey(path)) ?? [];
          if (texts.length < SAMPLE_SIZE) texts.push(text);
          sample.set(pathKey(path), texts);
        }
      }
    }
    return sample;
  }

  private async openOn({ securable, manages }: StoredAccess): Promise<TagSuggestion[]> {
    if (!manages) return [];
    const rows = await this.database.query<Omit<TagSuggestionEntity, 'tableId' | 'dismissed'>>(
      `SELECT id, column_id AS "columnId", value, by_name AS "byName", matched, sampled FROM tag_suggestions s
       WHERE table_id = $1 AND NOT dismissed
         AND NOT EXISTS (SELECT FROM tag_assignments WHERE securable_id = $1 AND column_id = s.column_id AND key = $2)`,
      [securable.id, KEY],
    );
    const { all } = new ColumnTree((await this.tables.get(securable)).shape.fields);
    return all.flatMap(({ id, path }) =>
      rows
        .filter(({ columnId }) => columnId === id)
        .map((row) => ({ ...row, path, column: formatName(path), key: KEY })),
    );
  }

  private async find(subject: Subject, id: string): Promise<[TagSuggestion, StoredAccess]> {
    const row = await this.suggestions.findOneBy({ id });
    const securable = row && (await this.securables.byId(row.tableId));
    const access = securable && (await this.authorizer.accessTo(subject, securable));
    const suggestion = access && (await this.openOn(access)).find((open) => open.id === id);
    if (access && suggestion) return [suggestion, access];
    throw new WeirError('NOT_FOUND', 'The suggestion is no longer open, or you may not see it');
  }

  private get suggestions(): Repository<TagSuggestionEntity> {
    return this.database.repository(TagSuggestionEntity);
  }
}
