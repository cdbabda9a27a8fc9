import { decideFromCatalog, type RegisteredTable, type StoredAccess } from '#lib/catalog';
import { isFalse, isTrue } from '#lib/expr';
import type { Decision } from '#lib/policy';
import { formatName, type Name } from '#lib/sql';

const KEPT = 'Earlier suggestions are kept. Ask someone who reads all of the table to suggest tags.';

/** How much of a table a steward's sample can show. */
export class SampleVisibility {
  /** Undefined where nothing can be read. */
  private readonly decision: Decision | undefined;

  constructor(access: StoredAccess, table: RegisteredTable) {
    this.decision = access.can('SELECT') ? decideFromCatalog(access.subject, table) : undefined;
  }

  get showsAnything(): boolean {
    return this.decision !== undefined && !isFalse(this.decision.predicate) && this.decision.view.length > 0;
  }

  /** A masked value says nothing about the stored one. */
  showsValuesOf(path: Name): boolean {
    return this.showsAnything && !this.decision?.alters(path);
  }

  /** Only then does finding nothing mean that there is nothing. */
  showsAllOf(path: Name): boolean {
    return this.showsValuesOf(path) && this.showsAllRows;
  }

  /** What the sample could not tell about these columns. */
  warnings(paths: readonly Name[]): string[] {
    const unknown = 'Weir could not tell';
    if (!this.showsAnything)
      return [
        `You may not read any rows of the table, so ${unknown} what its columns hold, and looked only at their names. ${KEPT}`,
      ];
    const masked = paths.filter((path) => !this.showsValuesOf(path)).map((path) => formatName(path));
    return [
      ...(this.showsAllRows
        ? []
        : [`A row filter applies to you, so ${unknown} what the rows hold that you cannot read. ${KEPT}`]),
      ...(masked.length > 0
        ? [`${unknown} what is in columns that are masked for you: ${masked.join(', ')}. ${KEPT}`]
        : []),
    ];
  }

  private get showsAllRows(): boolean {
    return this.decision !== undefined && isTrue(this.decision.predicate);
  }
}
