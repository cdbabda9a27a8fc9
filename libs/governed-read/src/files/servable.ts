import type { Admitted, AdmittedQuery } from '#lib/access';
import type { StoredSecurable } from '#lib/catalog';
import type { TableVersion } from '#lib/core';
import { WeirError } from '#lib/errors';
import type { Subject } from '#lib/policy';
import type { ServingState } from './rewrite-holders.js';

interface Admission {
  readonly securable: StoredSecurable;
  readonly subject: Subject;
  readonly revision: number;
}

export interface ServableTable extends Admission, ServingState {
  readonly kind: 'table';
  readonly admitted: Admitted;
}

export interface ServableView extends Admission {
  readonly kind: 'view';
  readonly query: AdmittedQuery;
  /** By the tables' numbers. */
  readonly states: readonly ServingState[];
}

/** A table or a view that a principal has been admitted to. */
export type Servable = ServableTable | ServableView;

export interface ServingRequest {
  /** Default: the latest version. With `changes`, their end, which may lie in the future. For a view, one that was served lately. */
  readonly at?: TableVersion | undefined;
  readonly changes?: { readonly from: TableVersion; readonly feed: boolean } | undefined;
  /** To see again what an earlier request saw, where a policy reads the clock. */
  readonly now?: Date | undefined;
}

export const noHistory = ({ fullName }: StoredSecurable): WeirError =>
  new WeirError('NOT_SUPPORTED', `${fullName} is a view, which has no time travel and no changes`);
