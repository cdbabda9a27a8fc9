import type { TagPair, Target } from './statement.js';

export interface ErasureStatementFields {
  erase: {
    readonly values: readonly string[];
    readonly tag: TagPair;
    readonly in: Target;
    readonly dryRun?: boolean;
    readonly async?: boolean;
  };
  showErasures: { readonly value?: string; readonly limit?: number };
  showErasure: { readonly id: string };
  resumeErasure: { readonly id: string };
  cancelErasure: { readonly id: string };
}
