import type { Assignment } from '#lib/core';
import { didYouMean, WeirError } from '#lib/errors';
import {
  bind,
  check,
  checkPredicate,
  fieldAt,
  formatName,
  simplifyPredicate,
  type Expr,
  type Field,
  type Scope,
  type Syntax,
} from '#lib/expr';
import { ColumnTree } from '#lib/policy';
import type { Assignment as AssignmentSyntax, Name } from '#lib/sql';
import { targetOf } from '#lib/catalog';
import { bindingsOf } from '#lib/query';
import type { WriteTarget } from './write-admission.js';

export function qualifiersOf(fullName: Name, alias?: string): Name[] {
  return alias === undefined ? fullName.map((_, index) => fullName.slice(index)) : [[alias]];
}

export function unknownColumn(fields: readonly Field[], path: Name): WeirError {
  const known = new ColumnTree(fields).all.map((column) => formatName(column.path));
  return new WeirError('UNKNOWN_COLUMN', `The table has no column ${formatName(path)}`, {
    suggestion: didYouMean(formatName(path), known),
  });
}

/** Checks and binds the expressions of one statement. By default they read the written table's columns. */
export class WriteExpressions {
  readonly qualifiers: Name[];
  readonly scope: Scope;

  constructor(
    private readonly target: WriteTarget,
    alias?: string,
  ) {
    this.qualifiers = qualifiersOf(targetOf(target.table.securable).name, alias);
    this.scope = { fields: target.fields, qualifiers: this.qualifiers };
  }

  /** Not simplified, so that the write still sees a constant that overflows. */
  value(syntax: Syntax, scope = this.scope): Expr {
    return this.bound(check(syntax, scope));
  }

  condition(syntax: Syntax, scope = this.scope): Expr {
    return simplifyPredicate(this.bound(checkPredicate(syntax, scope)));
  }

  /** With `mayAdd`, a column that the table lacks is a new one. */
  assignments(
    set: readonly AssignmentSyntax[],
    scope = this.scope,
    mayAdd = false,
  ): (Assignment & { value: Expr })[] {
    return set.map(({ column, value }) => ({
      column: this.pathOf(column, mayAdd),
      value: this.value(value, scope),
    }));
  }

  /** As the schema spells it, without a qualifier. */
  private pathOf(name: Name, mayAdd: boolean): Name {
    const { fields } = this.target;
    const qualifier = this.qualifiers.find(
      (prefix) =>
        prefix.length < name.length &&
        prefix.every((part, i) => part.toLowerCase() === name[i]?.toLowerCase()),
    );
    const path = fieldAt(fields, name) ? name : name.slice(qualifier?.length);
    if (!fieldAt(fields, path) && !mayAdd) throw unknownColumn(fields, path);
    return path.map((part, index) => fieldAt(fields, path.slice(0, index + 1))?.name ?? part);
  }

  private bound(expr: Expr): Expr {
    return bind(expr, bindingsOf(this.target.access.subject, this.target.now));
  }
}
