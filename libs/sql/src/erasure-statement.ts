import type { TagPair, Target } from './statement.js';

type Matching = 'EXACTLY' | 'IGNORING_CASE';

export interface ErasureStatementFields {
  erase: {
    readonly values: readonly string[];
    readonly tag: TagPair;
    readonly in: Target;
    readonly follow?: TagPair;
    readonly matching?: Matching;
    readonly dryRun?: boolean;
    readonly async?: boolean;
  };
  showErasures: { readonly value?: string; readonly limit?: number };
  showErasure: { readonly id: string };
  resumeErasure: { readonly id: string; readonly matching?: Matching };
  cancelErasure: { readonly id: string };
}
