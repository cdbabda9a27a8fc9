import { useEffect } from 'react';
import { Link } from 'wouter';
import { cache } from '../api/cache';
import { ColumnsQuery, PolicyFindingsQuery } from '../api/generated';
import { useOperation } from '../api/hooks';
import { addressOfObject } from '../shell/address';
import { Callout } from '../ui/states';
import { manages, type About, type Subject } from './subject';

export type PolicyFinding = NonNullable<PolicyFindingsQuery['table']>['policyFindings'][number];

export function usePolicyFindings(subject: Subject) {
  const name = subject.fullName;
  const { data, error } = useOperation(PolicyFindingsQuery, { name }, { enabled: manages(subject) });
  const findings = data?.table?.policyFindings ?? [];
  const isFaulty = findings.length > 0;
  // Looking has read the log, which may have brought the new schema that is the cause.
  useEffect(() => {
    if (isFaulty) void cache.invalidateQueries({ queryKey: [ColumnsQuery, { name }] });
  }, [isFaulty, name]);
  return { findings, error };
}

export function PolicyFindings({ subject, findings, error }: About & ReturnType<typeof usePolicyFindings>) {
  if (error) return <Callout tone="danger">Its policies could not be checked. {error.message}</Callout>;
  return findings.map(({ kind, problem, policies: [policy] }, index) => (
    <Callout key={index} tone={kind === 'POLICY_UNBOUND' ? 'danger' : 'warning'}>
      {problem} <Link href={addressOfObject(subject, { tab: 'policies', policy })}>Mend the policy</Link>
    </Callout>
  ));
}
