import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

// What Azurite lacks of the Blob service, as Azure documents it. It checks no signature.

export interface Features {
  hierarchical?: boolean;
  versioning?: boolean;
  softDelete?: boolean;
  permanentDelete?: boolean;
  /** An immutability policy, under which nothing is deleted. */
  immutable?: boolean;
  pageSize?: number;
  /** Requests that the credential may not make. */
  denies?: (method: string, query: URLSearchParams) => boolean;
}

/** What Storage Blob Data Contributor does not allow: anything about the account. */
export const beyondDataRoles: Features['denies'] = (_, query) =>
  ['account', 'service'].includes(query.get('restype') ?? '');

export interface MockBlob {
  readonly name: string;
  readonly bytes: Buffer;
  readonly etag: string;
  readonly modified: string;
  readonly isFolder?: boolean;
  readonly snapshot?: string;
  versionId?: string;
  isCurrent: boolean;
  isDeleted?: boolean;
  deletedAt?: string;
}

type Reply = [status: number, headers?: Record<string, string>, body?: string | Buffer];

const XML = { 'content-type': 'application/xml' };
const failure = (status: number, code: string): Reply => [
  status,
  { ...XML, 'x-ms-error-code': code },
  `<Error><Code>${code}</Code><Message>Refused</Message></Error>`,
];
const tag = (name: string, value: unknown): string => (value ? `<${name}>${String(value)}</${name}>` : '');
const nameTag = (name: string): string =>
  /[\uFFFE\uFFFF\p{Cc}]/u.test(name)
    ? `<Name Encoded="true">${encodeURIComponent(name)}</Name>`
    : tag('Name', name.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'));

/** One container, `lake`, of the account `acme`. */
export class AzureMock {
  readonly url = 'abfss://lake@acme.dfs.core.windows.net';
  readonly requests: { method: string; name: string; query: URLSearchParams }[] = [];
  blobs: MockBlob[] = [];
  endpoint = '';
  readonly staged = new Map<string, Map<string, Buffer>>();
  private clock = 0;
  private readonly server = createServer((request, response) => {
    buffer(request).then(
      (body) => {
        const [status, headers, content = ''] = this.answer(request, body);
        response.writeHead(status, { 'content-length': Buffer.byteLength(content), ...headers }).end(content);
      },
      () => response.destroy(),
    );
  });

  constructor(readonly features: Features = {}) {}

  async start(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.endpoint = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/acme`;
    return this;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  takeSnapshot(name: string): void {
    this.blobs.push({
      ...this.current(name)!,
      versionId: undefined,
      snapshot: this.tick(),
      isCurrent: false,
    });
  }

  /** As the Data Lake API does it: of a soft-deleted folder, only the folder itself is listed. */
  deleteFolder(name: string): void {
    this.blobs = this.blobs.filter((blob) => !blob.name.startsWith(`${name}/`));
    this.discard(this.current(name)!);
  }

  endRetention(): void {
    this.blobs = this.blobs.filter(({ isDeleted }) => !isDeleted);
  }

  private tick(): string {
    return `2026-01-01T00:00:00.${String(++this.clock).padStart(7, '0')}Z`;
  }

  private current(name: string): MockBlob | undefined {
    return this.blobs.find((blob) => blob.name === name && blob.isCurrent);
  }

  private answer({ method = '', url = '', headers }: IncomingMessage, body: Buffer): Reply {
    const { pathname, searchParams: query } = new URL(url, this.endpoint);
    const [, , container, ...path] = pathname.split('/');
    const name = path.map((part) => decodeURIComponent(part).replace(/\.+$/, '')).join('/');
    const { hierarchical = false, softDelete = false, denies } = this.features;
    this.requests.push({ method, name, query });
    if (denies?.(method, query)) return failure(403, 'AuthorizationPermissionMismatch');
    if (query.get('restype') === 'account') return [200, { 'x-ms-is-hns-enabled': String(hierarchical) }];
    if (query.get('restype') === 'service') {
      const policy = tag('DeleteRetentionPolicy', tag('Enabled', String(softDelete)));
      return [200, XML, tag('StorageServiceProperties', policy)];
    }
    if (container !== 'lake') return failure(404, 'ContainerNotFound');
    if (query.get('comp') === 'list') return this.list(query);
    if (method === 'PUT') return this.put(name, query, body, headers['if-none-match'] === '*');

    const [versionId, snapshot] = [query.get('versionid'), query.get('snapshot')];
    const blob =
      versionId || snapshot
        ? this.blobs.find(
            (one) => one.name === name && (one.versionId === versionId || one.snapshot === snapshot),
          )
        : this.current(name);
    if (blob && query.get('deletetype') === 'permanent') return this.purge(blob);
    if (!blob || blob.isDeleted) return failure(404, 'BlobNotFound');
    if (method === 'DELETE') return this.delete(blob, Boolean(versionId), headers['x-ms-delete-snapshots']);
    if (headers['if-match'] && headers['if-match'] !== `"${blob.etag}"`)
      return failure(412, 'ConditionNotMet');
    return this.read(blob, headers['x-ms-range'] as string | undefined);
  }

  private read({ bytes, etag, modified, isFolder }: MockBlob, range: string | undefined): Reply {
    const about = { etag: `"${etag}"`, 'last-modified': modified };
    if (isFolder) return [200, { ...about, 'x-ms-meta-hdi_isfolder': 'true' }];
    if (!range) return [200, about, bytes];
    const [start = 0, last = Infinity] = range.match(/\d+/g)!.map(Number);
    if (start >= bytes.length) return failure(416, 'InvalidRange');
    const part = bytes.subarray(start, last + 1);
    return [
      206,
      { ...about, 'content-range': `bytes ${start}-${start + part.length - 1}/${bytes.length}` },
      part,
    ];
  }

  private put(name: string, query: URLSearchParams, body: Buffer, onlyIfAbsent: boolean): Reply {
    const staged = this.staged.get(name) ?? new Map<string, Buffer>();
    if (query.get('comp') === 'block') {
      this.staged.set(name, staged.set(query.get('blockid')!, body));
      return [201];
    }
    const ids = query.get('comp') === 'blocklist' && [...body.toString().matchAll(/<Latest>([^<]*)/g)];
    const blocks = ids ? ids.map(([, id]) => staged.get(id!)) : [body];
    if (!blocks.every((block) => block !== undefined)) return failure(400, 'InvalidBlockList');
    const old = this.current(name);
    if (old && onlyIfAbsent) return failure(409, 'BlobAlreadyExists');
    const { hierarchical, versioning, softDelete } = this.features;
    if (old && softDelete && !versioning && !hierarchical) {
      this.takeSnapshot(name);
      this.blobs.at(-1)!.isDeleted = true;
    }
    if (old && versioning) this.retire(old);
    else this.blobs = this.blobs.filter((blob) => blob !== old);
    this.staged.delete(name);
    const fresh = { modified: new Date().toUTCString(), isCurrent: true, etag: `0x${++this.clock}` };
    for (const { index } of hierarchical ? name.matchAll(/\//g) : []) {
      const folder = { ...fresh, name: name.slice(0, index), bytes: Buffer.alloc(0), isFolder: true };
      if (!this.current(folder.name)) this.blobs.push(folder);
    }
    this.blobs.push({
      ...fresh,
      name,
      bytes: Buffer.concat(blocks),
      versionId: versioning ? this.tick() : undefined,
    });
    return [201];
  }

  private retire(blob: MockBlob): void {
    blob.isCurrent = false;
    blob.versionId ??= this.tick();
  }

  private discard(blob: MockBlob): void {
    Object.assign(blob, { isCurrent: false, isDeleted: true, deletedAt: new Date().toUTCString() });
    if (!this.features.softDelete) this.blobs = this.blobs.filter((other) => other !== blob);
  }

  private delete(blob: MockBlob, isByVersion: boolean, withSnapshots: unknown): Reply {
    const { immutable, versioning, softDelete } = this.features;
    if (immutable) return failure(409, 'BlobImmutableDueToPolicy');
    if (blob.isCurrent && isByVersion) return failure(403, 'OperationNotAllowedOnRootBlob');
    if (!blob.isCurrent && withSnapshots) return failure(400, 'InvalidHeaderValue');
    if (blob.isFolder && this.blobs.some((one) => one.isCurrent && one.name.startsWith(`${blob.name}/`)))
      return failure(409, 'DirectoryIsNotEmpty');
    const snapshots = this.blobs.filter((one) => one.name === blob.name && one.snapshot && !one.isDeleted);
    if (blob.isCurrent && snapshots.length > 0 && !withSnapshots) return failure(409, 'SnapshotsPresent');
    for (const snapshot of blob.isCurrent ? snapshots : []) this.discard(snapshot);
    if (blob.isCurrent && versioning) this.retire(blob);
    else this.discard(blob);
    return [202, { 'x-ms-delete-type-permanent': String(!softDelete) }];
  }

  private purge(blob: MockBlob): Reply {
    if (!blob.isDeleted) return failure(409, 'BlobSnapshotNotSoftDeleted');
    if (!this.features.permanentDelete) return failure(409, 'PermanentDeleteNotAllowed');
    this.blobs = this.blobs.filter((other) => other !== blob);
    return [202];
  }

  private list(query: URLSearchParams): Reply {
    const { hierarchical, pageSize = 5000 } = this.features;
    const include = query.get('include')?.split(',') ?? [];
    const [prefix, onlyDeleted] = [query.get('prefix') ?? '', query.get('showonly') === 'deleted'];
    if (hierarchical && include.some((what) => ['versions', 'snapshots', 'deleted'].includes(what)))
      return failure(409, 'FeatureNotYetSupportedForHierarchicalNamespaceAccounts');
    if (onlyDeleted && !hierarchical) return failure(400, 'UnsupportedQueryParameter');
    const isShown = ({ isCurrent, isDeleted, snapshot, versionId }: MockBlob): boolean =>
      onlyDeleted
        ? Boolean(isDeleted)
        : isCurrent ||
          ((!isDeleted || include.includes('deleted')) &&
            (!snapshot || include.includes('snapshots')) &&
            (!versionId || include.includes('versions')));
    // A hierarchical namespace sorts a slash before every other character.
    const keyOf = (name: string): Buffer => Buffer.from(hierarchical ? name.replaceAll('/', '\0') : name);
    const from = keyOf(query.get('startFrom') ?? '');
    const items = this.blobs
      .filter((blob) => blob.name.startsWith(prefix) && isShown(blob) && from.compare(keyOf(blob.name)) <= 0)
      .sort((a, b) => keyOf(a.name).compare(keyOf(b.name)))
      .map((blob) => {
        const slash = (blob.isFolder ? `${blob.name}/` : blob.name).indexOf('/', prefix.length);
        const isPrefix = query.has('delimiter') && slash >= 0;
        return isPrefix
          ? tag('BlobPrefix', nameTag(`${blob.name.slice(0, slash)}/`))
          : itemOf(blob, include, hierarchical);
      });
    const uncommitted = [...(include.includes('uncommittedblobs') ? this.staged.keys() : [])]
      .filter((name) => name.startsWith(prefix) && !this.current(name))
      .map((name) => tag('Blob', nameTag(name) + tag('Properties', tag('Content-Length', '0'))));
    const all = [...new Set([...items, ...uncommitted])];
    const start = Number(query.get('marker'));
    const end = start + Math.min(pageSize, Number(query.get('maxresults') ?? Infinity));
    const next = `<NextMarker>${end < all.length ? end : ''}</NextMarker>`;
    return [200, XML, tag('EnumerationResults', `<Blobs>${all.slice(start, end).join('')}</Blobs>${next}`)];
  }
}

function itemOf(blob: MockBlob, include: readonly string[], hierarchical = false): string {
  const properties = [
    tag('Last-Modified', blob.modified),
    tag('Etag', blob.etag),
    tag('ResourceType', hierarchical && (blob.isFolder ? 'directory' : 'file')),
    tag('Content-Length', String(blob.bytes.length)),
    tag('DeletedTime', blob.isDeleted && (blob.deletedAt ?? blob.modified)),
    tag('RemainingRetentionDays', blob.isDeleted && 6),
  ];
  const parts = [
    nameTag(blob.name),
    tag('Snapshot', blob.snapshot),
    tag('VersionId', blob.versionId),
    tag('IsCurrentVersion', blob.versionId && blob.isCurrent),
    tag('Deleted', blob.isDeleted),
    tag('Properties', properties.join('')),
    tag('Metadata', include.includes('metadata') && tag('hdi_isfolder', blob.isFolder)),
  ];
  return tag('Blob', parts.join(''));
}
