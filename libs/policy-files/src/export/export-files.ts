import { WeirError } from '#lib/errors';
import { ADMINS_ID, EVERYONE_ID, isAdmin, pathOf, type Securable } from '#lib/policy';
import { idsManagedThrough, labelOfClaim, mayTakeOver } from '../reading/claims.js';
import { isFolderName } from '../reading/folder.js';
import { FORMAT_VERSION, JSON_SCHEMA } from '../reading/format.js';
import { Names, partsOf } from '../reading/names.js';
import type { Setting } from '../reading/resolve.js';
import { declarationsIn } from '../state/declarations.js';
import { compareTexts, grouped } from '../state/grouped.js';
import { digestOf } from '../state/snapshot-file.js';
import { FOLDER_LIMITS } from '../yaml/limits.js';
import type { SourceFile } from '../yaml/problems.js';
import { ValueReader } from '../yaml/values.js';
import { bodyOf, retentionOf } from './bodies.js';
import { record, sorted, yamlText, type Tree } from './yaml-text.js';

const SCHEMA_FILE = 'weir.schema.json';
const MAX_FILE_NAME_LENGTH = 100;

export interface ExportRequest {
  /** By default, that of the folder that manages the scopes already. */
  readonly name?: string | undefined;
  /** Catalogs and schemas. By default, all that the viewer manages, groups, tags and shares included. */
  readonly manages?: readonly string[] | undefined;
}

/** Today's state as files. The same state gives the same bytes. */
export function exportFiles({ world, viewer }: Setting, request: ExportRequest): SourceFile[] {
  const { name, claims } = claimsFor(new Names(world, new ValueReader(), viewer), request);
  const managed = idsManagedThrough(world, claims);
  const { declared, kept } = declarationsIn(world, managed);
  const functions = [...kept.values()].filter(({ list }) => list === 'functions');
  const byObject = grouped([...declared.values(), ...functions], ({ objectId }) => objectId);
  for (const id of managed) if (!byObject.has(id) && retentionOf(world, id).size > 0) byObject.set(id, []);
  const objects = [...byObject].map(([id, declarations]) => {
    const body = bodyOf(world, id, declarations);
    if (!world.has(id))
      return { path: 'groups.yaml', section: 'groups', name: world.roster.nameOf(id), body };
    const object = world.object(id);
    const section = `${object.kind.toLowerCase()}s`;
    if (object.kind === 'TAG' || object.kind === 'SHARE')
      return { path: `${section}.yaml`, section, name: object.name, body };
    return {
      path: `catalogs/${pathOf(object).slice(0, 2).map(fileNameOf).join('/')}.yaml`,
      section,
      name: object.fullName,
      body,
    };
  });

  const manages = claims.flatMap((id) =>
    world.has(id) && isScope(world.object(id)) ? world.object(id).fullName : [],
  );
  const head = new Map<string, Tree>([
    ['version', Number(FORMAT_VERSION)],
    ['name', name],
    ['manages', manages.sort()],
  ]);
  const parts = [...grouped(objects, (object) => object.path)].flatMap(([path, own]) =>
    textsOf(own.toSorted((a, b) => compareTexts(a.name, b.name))).map((text, index) => ({
      path: index === 0 ? path : path.replace(/\.yaml$/, `+${index + 1}.yaml`),
      text,
    })),
  );
  const files = [{ path: 'weir.yaml', text: yamlText(head) }, ...parts].map(({ path, text }) => ({
    path,
    text: `# yaml-language-server: $schema=${'../'.repeat(path.split('/').length - 1)}${SCHEMA_FILE}\n${text}`,
  }));
  return [...files, { path: SCHEMA_FILE, text: schemaText() }].sort((a, b) => compareTexts(a.path, b.path));
}

export function schemaText(): string {
  return `${JSON.stringify(JSON_SCHEMA, null, 2)}\n`;
}

function isScope({ kind }: Securable): boolean {
  return kind === 'CATALOG' || kind === 'SCHEMA';
}

/** Safe on every file system, and different for different names. */
function fileNameOf({ name }: Securable): string {
  const safe = name.replaceAll(/[^a-z0-9_-]/g, '_').slice(0, MAX_FILE_NAME_LENGTH);
  return safe === name && !/^(con|prn|aux|nul|com\d|lpt\d)$/.test(name)
    ? name
    : `${safe}~${digestOf(name).slice(0, 8)}`;
}

function claimsFor(names: Names, { name, manages = [] }: ExportRequest): { name: string; claims: string[] } {
  const { world, viewer } = names;
  const { folders, objects, principals } = world.state;
  const isScopeId = (id: string): boolean => world.has(id) && isScope(world.object(id));
  const named = folders.find((folder) => folder.name === name);
  const stewarded = (kind: string): Securable[] =>
    objects
      .filter((row) => row.kind === kind)
      .map(({ id }) => world.object(id))
      .filter((each) => names.manages(each));
  const everything = (): Securable[] => [
    ...stewarded('CATALOG'),
    ...stewarded('SCHEMA').filter(({ parent }) => parent && !names.manages(parent)),
  ];
  const scopes =
    manages.length > 0 ? manages.map((each) => scopeNamed(names, each)) : named ? [] : everything();

  const inside = idsManagedThrough(
    world,
    scopes.map(({ id }) => id),
  );
  const above = new Set(scopes.flatMap(pathOf).map(({ id }) => id));
  const overlaps = (id: string): boolean => inside.has(id) || above.has(id);
  const own = name === undefined ? folders.find(({ claims }) => claims.some(overlaps)) : named;
  if (own && !mayTakeOver(names, own.claims))
    throw new WeirError('PERMISSION_DENIED', `The folder ${own.name} manages objects that you do not`);
  const others = folders.filter((folder) => folder !== own);
  for (const other of others) {
    const id = other.claims.find(overlaps);
    if (id === undefined) continue;
    throw new WeirError('IN_USE', `The folder ${other.name} already manages ${labelOfClaim(world, id)}`, {
      suggestion: `Export that folder with --name ${other.name}, or choose other catalogs with --manage.`,
    });
  }

  const taken = new Set([ADMINS_ID, EVERYONE_ID, ...others.flatMap(({ claims }) => claims)]);
  const groups = principals.filter(
    ({ kind, source }) => kind === 'GROUP' && source === 'LOCAL' && (!viewer || isAdmin(viewer)),
  );
  const unclaimed =
    manages.length > 0 || named ? [] : [...groups, ...stewarded('TAG'), ...stewarded('SHARE')];
  const claims = new Set([
    ...scopes.map(({ id }) => id),
    ...(own?.claims.filter((id) => !world.functionRow(id) && (!isScopeId(id) || !inside.has(id))) ?? []),
    ...unclaimed.map(({ id }) => id).filter((id) => !taken.has(id)),
  ]);
  const free = (candidate: string): boolean =>
    isFolderName(candidate) && !folders.some((each) => each.name === candidate);
  const chosen = own?.name ?? name ?? [...scopes.map(({ fullName }) => fullName), 'main'].find(free) ?? '';
  if (isFolderName(chosen)) return { name: chosen, claims: [...claims] };
  throw new WeirError('INVALID_ARGUMENT', 'The folder needs a name of letters, digits and _ . / -', {
    suggestion: 'Give one with --name.',
  });
}

function scopeNamed(names: Names, name: string): Securable {
  const parts = partsOf(name);
  const scope = names.world.named(parts.length === 1 ? 'CATALOG' : 'SCHEMA', parts);
  if (!scope || !names.sees(scope))
    throw new WeirError('NOT_FOUND', `The catalog or schema ${name} does not exist, or you may not see it`);
  names.requireManage(scope);
  return scope;
}

/** One text, or several where one might be more than a file may hold. A token has at least one character. */
function textsOf(objects: readonly { section: string; name: string; body: Tree }[]): string[] {
  const sections = [...grouped(objects, ({ section }) => section)].sort(([a], [b]) => compareTexts(a, b));
  const text = yamlText(
    record(
      Object.fromEntries(
        sections.map(([section, all]) => [section, sorted(all.map((each) => [each.name, each.body]))]),
      ),
    ),
  );
  if (text.length <= FOLDER_LIMITS.tokensInFile || objects.length === 1) return [text];
  const half = objects.length >> 1;
  return [...textsOf(objects.slice(0, half)), ...textsOf(objects.slice(half))];
}
