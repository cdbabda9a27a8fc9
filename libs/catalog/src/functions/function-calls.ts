import { Injectable } from '@nestjs/common';
import { WeirError } from '#lib/errors';
import { labelOf, type Calls, type FunctionBindings, type Subject } from '#lib/policy';
import { catalogFunctionsIn, withFunctions } from '#lib/query';
import { formatName, type Name } from '#lib/sql';
import { Authorizer } from '../access/authorizer.js';
import { denied, notFound, requirePrivilege } from '../access/refusals.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { targetOf } from '../namespace/target.js';
import { FunctionStore } from './function-store.js';

/** Completes a short name. It may throw, or leave the name short, where there is no schema to complete it from. */
export type Completion = (name: Name) => Name;

/** Short names are looked for in the catalog and the schema that `near` begins with. */
export const beside =
  (near: Name): Completion =>
  (name) => [...near.slice(0, Math.max(0, 3 - name.length)), ...name];

/** Finds the functions that an expression, a query or a statement calls. It runs inside a read or a change. */
@Injectable()
export class FunctionCalls {
  constructor(
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly store: FunctionStore,
  ) {}

  /** Each of the subjects needs EXECUTE on what the text itself calls. */
  async bind(
    subjects: readonly Subject[],
    tree: unknown,
    complete: Completion = (name) => name,
  ): Promise<FunctionBindings | undefined> {
    const calls: Calls[number][] = [];
    for (const [written, parts] of catalogFunctionsIn(tree)) {
      const name = completed(parts, complete);
      const found = name.length === 3 ? await this.securables.byName({ kind: 'FUNCTION', name }) : undefined;
      const accesses = [];
      for (const subject of subjects)
        if (found) accesses.push(await this.authorizer.accessTo(subject, found));
      if (found && accesses[0]?.visible) {
        for (const access of accesses) requirePrivilege(access, 'EXECUTE');
        calls.push([written, found.id]);
      } else if (parts.length > 1) {
        // For a bare name, the checker suggests a built-in function.
        throw new WeirError(
          'UNKNOWN_FUNCTION',
          `There is no function ${formatName(name)}, or you may not see it`,
          {
            refusal: notFound({ kind: 'FUNCTION', name }, found).refusal,
          },
        );
      }
    }
    return this.store.bindingsOf(calls);
  }

  /** The same calls with today's definitions, for a subject who could have written them. */
  async renew(subject: Subject | undefined, stored: FunctionBindings): Promise<FunctionBindings | undefined> {
    for (const called of await this.securables.byIds(stored.calls.map(([, id]) => id))) {
      if (!subject || (await this.authorizer.accessTo(subject, called)).can('EXECUTE')) continue;
      throw denied(called, `${subject.name} lacks EXECUTE on a function that it calls`);
    }
    return this.store.bindingsOf(stored.calls, stored.definitions);
  }

  /** For a statement that runs now. Mapping tables become tables of the statement, read as the subjects read them. */
  async inline<Tree>(subjects: readonly Subject[], tree: Tree, complete?: Completion): Promise<Tree> {
    const bindings = await this.bind(subjects, tree, complete);
    return bindings ? withFunctions(tree, bindings, await this.tableNames(subjects, bindings)) : tree;
  }

  /** Today's names of the functions' mapping tables, by id. EXECUTE lends no privilege on them. */
  async tableNames(subjects: readonly Subject[], bindings: FunctionBindings): Promise<Map<string, Name>> {
    const names = new Map<string, Name>();
    // A function has the mapping table of those that it calls.
    for (const { id, mapping } of bindings.definitions) {
      if (!mapping || names.has(mapping.tableId)) continue;
      const [called, table] = [await this.securables.byId(id), await this.securables.byId(mapping.tableId)];
      if (!called) throw new Error(`The function ${id} is missing`);
      for (const subject of subjects) {
        if (table && (await this.authorizer.accessTo(subject, table)).can('SELECT')) continue;
        throw denied(
          called,
          `The ${labelOf(called)} reads a table that was dropped, or that ${subject.name} may not read`,
          "Outside a policy, a function reads its mapping table with the caller's privileges.",
        );
      }
      if (table) names.set(table.id, targetOf(table).name);
    }
    return names;
  }
}

function completed(name: Name, complete: Completion): Name {
  try {
    return complete(name);
  } catch (error) {
    if (error instanceof WeirError) return name;
    throw error;
  }
}
