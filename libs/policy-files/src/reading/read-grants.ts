import { parsePrivilege, requireDeniable, type GrantedPrivilege, type SecurableKind } from '#lib/policy';
import type { PrincipalRow } from '../state/state.js';
import type { YamlNode } from '../yaml/node.js';
import type { Draft } from './draft.js';

/** Without `securableId` it only reports problems. */
export function readGrants(
  draft: Draft,
  kind: SecurableKind,
  securableId: string | undefined,
  { grants, denies }: { grants?: YamlNode; denies?: YamlNode },
): void {
  const { yaml, names } = draft;
  for (const [effect, node] of [
    ['ALLOW', grants],
    ['DENY', denies],
  ] as const) {
    for (const [name, list] of yaml.entries(node)) {
      const principal = names.principal(name);
      for (const written of yaml.texts(list)) {
        for (const text of written.text.split(',')) {
          const privilege = yaml.attempt(written, () => {
            const parsed = parsePrivilege(text, kind);
            if (effect === 'DENY') requireDeniable(parsed);
            return parsed;
          });
          if (!privilege || !principal || !securableId) continue;
          if (effect === 'ALLOW' && !suits(principal, kind, privilege))
            yaml.error(
              name,
              'Recipients read through shares, and only recipients do',
              'Grant SELECT on a share to a recipient.',
            );
          draft.add(
            'grants',
            { securableId, principalId: principal.id, privilege, effect, origin: null },
            written,
          );
        }
      }
    }
  }
}

function suits({ kind }: PrincipalRow, on: SecurableKind, privilege: GrantedPrivilege): boolean {
  return kind === 'GROUP' || (on === 'SHARE' && privilege !== 'MANAGE') === (kind === 'RECIPIENT');
}
