import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Gatekeeper } from '#lib/identity';
import { pathOf, type Policy } from '#lib/policy';
import type { Target } from '#lib/sql';
import { Authorizer } from '../access/authorizer.js';
import { PolicyDescriber, type PolicyInfo } from './policy-describer.js';
import { PolicyStore } from './policy-store.js';

@Injectable()
export class PolicyDescriptions {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly describer: PolicyDescriber,
    private readonly authorizer: Authorizer,
    private readonly store: PolicyStore,
  ) {}

  /** Those attached to the target and to its containers, outermost first. It needs MANAGE. */
  list(caller: Caller, on: Target, kind?: Policy['kind']): Promise<PolicyInfo[]> {
    return this.gatekeeper.read(caller, 'SHOW POLICIES', async (subject) => {
      const path = pathOf((await this.authorizer.manage(subject, on)).securable);
      const policies = (await this.store.attachedTo(path)).filter(
        (policy) => kind === undefined || policy.kind === kind,
      );
      const described: PolicyInfo[] = [];
      for (const policy of policies.sort((a, b) => path.indexOf(a.on) - path.indexOf(b.on)))
        described.push(await this.describer.describe(policy));
      return described;
    });
  }
}
