import type { MaskKind, PolicyFieldsFragment } from '../api/generated';
import type { Values } from '../ui/form';
import { pairText } from '../ui/format';

/** What the editor holds. */
export interface Fields {
  readonly name: string;
  readonly comment: string;
  readonly expression: string;
  readonly restrictive: boolean;
  readonly mask: MaskKind;
  readonly count: string;
  readonly constant: string;
  readonly constantIsSql: boolean;
  readonly column: string;
  readonly matchColumns: string;
  readonly withTags: readonly string[];
  readonly when: string;
  /** Null binds everybody. It is empty where all whom it named were dropped. */
  readonly to: readonly string[] | null;
  readonly except: readonly string[];
  readonly rebind: boolean;
}

export function fieldsOf(policy: PolicyFieldsFragment | undefined): Fields {
  const mask = policy?.mask;
  const constant = mask?.kind === 'REDACT' ? mask : undefined;
  return {
    name: policy?.name ?? '',
    comment: policy?.comment ?? '',
    expression: !mask || mask.kind === 'EXPRESSION' ? (policy?.definition ?? '') : '',
    restrictive: policy?.restrictive ?? false,
    mask: mask?.kind ?? 'REDACT',
    count: String(mask?.count ?? 4),
    // An empty field stands for the default, so the empty string stays SQL.
    constant: constant?.text || (constant?.expression ?? ''),
    constantIsSql: Boolean(constant?.expression && !constant.text),
    column: policy?.column ?? '',
    matchColumns: policy?.matchColumns ?? '',
    withTags: policy?.withTags.map(pairText) ?? [],
    when: policy?.when ?? '',
    to: policy?.to ?? null,
    except: policy?.except ?? [],
    rebind: false,
  };
}

type TextName = { [Name in keyof Fields]: string extends Fields[Name] ? Name : never }[keyof Fields];

/** A field that is untouched or not shown keeps its value exactly, although a browser changes line breaks. */
export function fieldsIn(form: Values, start: Fields): Fields {
  const text = (name: TextName, typed = form.text(name)): string => {
    const shown = start[name].replaceAll(/\r\n?|\n/g, name === 'expression' ? '\n' : '');
    return !form.has(name) || form.raw(name) === shown ? start[name] : typed;
  };
  const to = form.items('to');
  return {
    name: text('name'),
    comment: text('comment'),
    // Not trimmed, so that an error's position fits.
    expression: text('expression', form.raw('expression')),
    restrictive: form.has('restrictive'),
    mask: (form.optional('mask') as MaskKind | undefined) ?? start.mask,
    count: text('count'),
    constant: text('constant', form.raw('constant')),
    constantIsSql: form.has('constant') ? form.has('constantIsSql') : start.constantIsSql,
    column: text('column'),
    matchColumns: text('matchColumns'),
    withTags: form.items('withTags'),
    when: text('when'),
    to: to.length > 0 || form.has('toNobody') ? to : null,
    except: form.items('except'),
    rebind: form.has('rebind'),
  };
}

export function isSame(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** Somebody else's version, with the fields that were touched here. */
export function mergedFields(base: Fields, mine: Fields, theirs: Fields): Fields {
  const touched = Object.entries(mine).filter(([name, value]) => !isSame(value, base[name as keyof Fields]));
  return { ...theirs, ...Object.fromEntries(touched) };
}
