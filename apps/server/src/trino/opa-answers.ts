import { Injectable } from '@nestjs/common';
import { WeirError } from '#lib/errors';
import { TrustedEngines, type EngineScan } from '#lib/scan';
import { formatName, type Name } from '#lib/sql';
import { maskOf } from './masks.js';
import { isWeirTable, nameIn, nameOf, REGISTERING_PROCEDURES, targetFor } from './names.js';
import { lacks, type Question, type Resource } from './opa-question.js';

const SHOWING = ['AccessCatalog', 'ShowSchemas', 'ShowTables', 'ShowColumns'];
const LISTING = ['FilterCatalogs', 'FilterSchemas', 'FilterTables', 'FilterColumns'];
const REGISTERING = ['AccessCatalog', 'CreateSchema', 'CreateTable', 'DropTable'];

/** Translates the operations of Trino's OPA plugin into questions for Weir. What is not named here is denied. */
@Injectable()
export class OpaAnswers {
  constructor(private readonly engines: TrustedEngines) {}

  async allow(question: Question): Promise<boolean> {
    const { caller, user, operation, resources } = question;
    const [resource = {}] = resources;
    const name = nameIn(resource);
    if (operation === 'ExecuteQuery') return this.engines.authorizeSight(caller, user, true);
    if (operation.startsWith('Filter')) {
      const kept = await this.keep(question);
      return kept.length > 0 && kept.every(Boolean);
    }
    const selects = operation === 'SelectFromColumns' && !!resource.table;
    if (selects && name && isWeirTable(name))
      return !('refusal' in (await this.engines.scan(caller, user, name, resource.table?.columns ?? [])));

    const registers = isRegistering(operation, resource);
    const isEngine = user.toLowerCase() === caller.principalName.toLowerCase();
    const target = name && (selects || SHOWING.includes(operation)) && targetFor(name);
    if (target && !(registers && isEngine)) return this.engines.authorizeSight(caller, user, target);
    const described = name ? `${operation} on ${formatName(name)}` : operation;
    return this.engines.authorizeOperation(caller, user, described, { registers });
  }

  /** One answer for each resource, or for each column of the one table. */
  async keep({ caller, user, operation, resources }: Question): Promise<boolean[]> {
    const targets = resources.map((resource) => {
      const name = nameIn(resource);
      return !!name && LISTING.includes(operation) && targetFor(name);
    });
    if (operation !== 'FilterColumns') return this.engines.visible(caller, user, targets);
    const table = resources[0]?.table;
    if (!table?.columns || resources.length > 1) throw lacks('one table, with its columns');
    if (isWeirTable(nameOf(table))) return this.engines.listed(caller, user, nameOf(table), table.columns);
    const [visible = false] = await this.engines.visible(caller, user, targets);
    return table.columns.map(() => visible);
  }

  async filter(question: Question): Promise<string | undefined> {
    const table = question.resources[0]?.table;
    if (question.operation !== 'GetRowFilters' || !table) throw lacks('operation GetRowFilters and a table');
    const scan = await this.scanOf(question, nameOf(table));
    if (typeof scan === 'boolean') return scan ? undefined : 'FALSE';
    return scan.filter('trino');
  }

  async masks(question: Question): Promise<(string | undefined)[]> {
    const columns = question.resources.map(({ column }) => {
      if (question.operation !== 'GetColumnMask' || !column)
        throw lacks('operation GetColumnMask and columns');
      return column;
    });
    const [first] = columns;
    if (!first) return [];
    if (columns.some((column) => formatName(nameOf(column)) !== formatName(nameOf(first))))
      throw new WeirError('INVALID_ARGUMENT', 'A batch of masks must be about one table');
    const scan = await this.scanOf(question, nameOf(first));
    if (typeof scan === 'boolean') return columns.map(() => (scan ? undefined : 'NULL'));
    const masks = new Map(scan.columns('trino').map((column) => [column.name.toLowerCase(), maskOf(column)]));
    // What Weir does not know is a file's path, or a column of another version.
    const unknown = scan.restricted ? 'NULL' : undefined;
    return columns.map(({ columnName }) => {
      const name = columnName.toLowerCase();
      return masks.has(name) ? masks.get(name) : unknown;
    });
  }

  /** A Boolean where the user gets all of the table or nothing. */
  private async scanOf({ caller, user }: Question, name: Name): Promise<EngineScan | boolean> {
    if (!isWeirTable(name)) return (await this.engines.visible(caller, user, [targetFor(name)]))[0] ?? false;
    const scan = await this.engines.scan(caller, user, name);
    return 'refusal' in scan ? false : scan;
  }
}

function isRegistering(operation: string, resource: Resource): boolean {
  return operation === 'ExecuteProcedure'
    ? REGISTERING_PROCEDURES.includes(resource.function?.functionName ?? '')
    : REGISTERING.includes(operation);
}
