import type { BlobItem } from '@azure/storage-blob';

// Reads the answer to List Blobs. The SDK takes a third of a millisecond for each blob, which is more than it
// takes to scan a small file.

export interface Page {
  readonly blobs: readonly BlobItem[];
  /** Each ends with a slash. */
  readonly prefixes: readonly string[];
  /** Only a hierarchical namespace says of each blob whether it is a file or a folder. */
  readonly hasResourceTypes: boolean;
  /** Empty on the last page. */
  readonly nextMarker: string;
}

interface Element {
  readonly name: string;
  readonly attributes: string;
  readonly children: Element[];
  text: string;
}

const DECLARATION = /^\s*<\?xml[^>]*>/;
/** Text, and then a tag. Azure writes no comments, CDATA or DOCTYPE, and they do not match. */
const TOKEN = /([^<]*)<(\/?)([^\s<>/!?]+)((?:\s+[^\s<>=]+="[^"]*")*)\s*(\/?)>/gy;
const REFERENCE = /&(?:#(x?[\da-fA-F]+)|(lt|gt|amp|quot|apos));/g;
const ENTITIES: Readonly<Record<string, string>> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

/** Undefined unless the text is a whole listing. */
export function parsePage(xml: string): Page | undefined {
  const root = childOf(documentOf(xml), 'EnumerationResults');
  const [items, nextMarker] = [childOf(root, 'Blobs')?.children, textOf(root, 'NextMarker')];
  if (!items?.every((item) => childOf(item, 'Name')) || nextMarker === undefined) return undefined;
  const blobs = items.filter(({ name }) => name === 'Blob');
  return {
    blobs: blobs.map(blobOf),
    prefixes: items.filter(({ name }) => name === 'BlobPrefix').map(nameOf),
    hasResourceTypes: blobs.some((blob) => childOf(childOf(blob, 'Properties'), 'ResourceType')),
    nextMarker,
  };
}

function blobOf(blob: Element): BlobItem {
  const properties = childOf(blob, 'Properties');
  const property = <T>(name: string, parse: (text: string) => T): T | undefined => {
    const text = textOf(properties, name);
    return text ? parse(text) : undefined;
  };
  const metadata = childOf(blob, 'Metadata')?.children ?? [];
  return {
    name: nameOf(blob),
    deleted: textOf(blob, 'Deleted') === 'true',
    snapshot: textOf(blob, 'Snapshot') ?? '',
    versionId: textOf(blob, 'VersionId'),
    isCurrentVersion: textOf(blob, 'IsCurrentVersion') === 'true',
    metadata: {
      ...Object.fromEntries(metadata.map(({ name, text }) => [name, text])),
      // The type is listed also where the metadata is not.
      ...(textOf(properties, 'ResourceType') === 'directory' && { hdi_isfolder: 'true' }),
    },
    properties: {
      etag: property('Etag', String)!,
      contentLength: property('Content-Length', Number),
      lastModified: property('Last-Modified', (text) => new Date(text))!,
      deletedOn: property('DeletedTime', (text) => new Date(text)),
      remainingRetentionDays: property('RemainingRetentionDays', Number),
    },
  };
}

/** A name that XML cannot hold is percent-encoded. */
function nameOf(item: Element): string {
  const { attributes, text } = childOf(item, 'Name')!;
  return attributes.includes('Encoded="true"') ? decodeURIComponent(text) : text;
}

const childOf = (parent: Element | undefined, name: string): Element | undefined =>
  parent?.children.find((child) => child.name === name);

const textOf = (parent: Element | undefined, name: string): string | undefined => childOf(parent, name)?.text;

/** Undefined unless every tag is closed. */
function documentOf(xml: string): Element | undefined {
  const open: Element[] = [{ name: '', attributes: '', children: [], text: '' }];
  for (const token of xml.replace(DECLARATION, '').matchAll(TOKEN)) {
    const current = open.at(-1)!;
    if (token[2]) {
      if (current.name !== token[3]) return undefined;
      current.text = unescaped(token[1]!);
      open.pop();
    } else {
      const element = { name: token[3]!, attributes: token[4]!, children: [], text: '' };
      current.children.push(element);
      if (!token[5]) open.push(element);
    }
  }
  return open.length === 1 ? open[0] : undefined;
}

function unescaped(text: string): string {
  return text.replace(REFERENCE, (_, code: string | undefined, name: string) =>
    code === undefined ? ENTITIES[name]! : String.fromCodePoint(Number(`0${code}`)),
  );
}
