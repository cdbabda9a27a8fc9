import { WeirError } from '#lib/errors';
import type { BoundView } from '../sources.js';
import { passed } from '../tree/expressions.js';
import type { Checked, Context, Output } from './context.js';
import { HiddenColumnError, visible } from './names.js';

/** A view over the reader's rows and masked values. A column that is made from a hidden one is absent. */
export function checkView(view: BoundView, context: Context): Checked {
  const { compilation, depth, isInView } = context;
  const own = { compilation, depth, sources: view.sources, definitions: new Map(), outer: undefined };
  try {
    const { relation, outputs } = compilation.checkQuery(view.query, {
      ...own,
      isInView: true,
      isWritten: false,
    });
    const all = columnsOfView(view, outputs);
    const present = all.filter(({ column }) => column);
    // Where nothing is hidden, an absent column is made from one that was dropped.
    const mayLack = compilation.tables.some(({ allColumns }) => allColumns);
    if (present.length === all.length || (mayLack && present.length > 0)) {
      const values = present.map(({ column }) => passed(column!));
      return {
        relation: { kind: 'view', input: { kind: 'project', input: relation, values } },
        outputs: isInView ? all : present,
      };
    }
  } catch (error) {
    // These messages would quote the view's text, and tables that the reader may not know.
    if (!(error instanceof WeirError || error instanceof HiddenColumnError)) throw error;
    if (error instanceof WeirError && error.code === 'LIMIT_EXCEEDED')
      throw new WeirError(error.code, error.problem, { suggestion: error.suggestion });
  }
  throw new WeirError(
    'UNKNOWN_COLUMN',
    'The view needs a column that has changed, or that is hidden from you',
    {
      suggestion: 'Its owner can mend it with CREATE OR REPLACE VIEW.',
    },
  );
}

/** By name, so that `*` means the columns that there were when the view was made. */
function columnsOfView({ fields, selected }: BoundView, outputs: readonly Output[]): Output[] {
  const unused = new Set(outputs);
  const finderBy = (keyOf: (output: Output) => string): ((name: string) => Output | undefined) => {
    const stacks = new Map<string, Output[]>();
    for (const output of outputs.toReversed()) {
      const key = keyOf(output).toLowerCase();
      if (!stacks.get(key)?.push(output)) stacks.set(key, [output]);
    }
    return (name) => {
      const stack = stacks.get(name.toLowerCase()) ?? [];
      for (let output = stack.pop(); output; output = stack.pop()) if (unused.delete(output)) return output;
      return undefined;
    };
  };
  const [byName, byText] = [finderBy(({ name }) => name), finderBy(({ text }) => text ?? '')];
  return fields.map(({ name }, place) => {
    const wanted = selected?.[place] ?? '';
    const output =
      byName(wanted) ?? byText(wanted) ?? (wanted === 'count(*)' ? byName('count(1)') : undefined);
    return { name, column: visible(output).column };
  });
}
