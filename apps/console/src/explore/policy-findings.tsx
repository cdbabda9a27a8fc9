import { useEffect } from 'react';
import { Link } from 'wouter';
import { cache } from '../api/cache';
import { ColumnsQuery, PolicyFaultsQuery, type PolicyFaultFragment } from '../api/generated';
import { usePaged } from '../api/hooks';
import { addressOfObject, inputOf } from '../shell/address';
import { Callout } from '../ui/states';
import { More } from '../ui/table';
import { manages, type About, type Subject } from './subject';

export type PolicyFinding = PolicyFaultFragment;

export function usePolicyFindings(subject: Subject) {
  const name = subject.fullName;
  const list = usePaged(PolicyFaultsQuery, { on: inputOf(subject) }, (page) => page.findings, {
    enabled: manages(subject),
  });
  const findings = list.data ?? [];
  const isFaulty = findings.length > 0;
  // Looking has read the log, which may have brought the new schema that is the cause.
  useEffect(() => {
    if (isFaulty) void cache.invalidateQueries({ queryKey: [ColumnsQuery, { name }] });
  }, [isFaulty, name]);
  return { findings, list };
}

export function PolicyFindings({ subject, findings, list }: About & ReturnType<typeof usePolicyFindings>) {
  if (list.error)
    return <Callout tone="danger">Its policies could not be checked. {list.error.message}</Callout>;
  return (
    <>
      {findings.map(({ kind, problem, policies: [policy] }, index) => (
        <Callout key={index} tone={kind === 'POLICY_UNBOUND' ? 'danger' : 'warning'}>
          {problem}{' '}
          {policy && (
            <Link href={addressOfObject(subject, { tab: 'policies', policy })}>Mend the policy</Link>
          )}
        </Callout>
      ))}
      <More list={list} label="Its policies have more findings: show them" />
    </>
  );
}
