import type { Text, YamlNode } from '../yaml/node.js';
import { parseFiles } from '../yaml/parse-files.js';
import { describePlace, type SourceFile } from '../yaml/problems.js';
import type { ValueReader } from '../yaml/values.js';
import { DOCUMENT, FORMAT_VERSION } from './format.js';

export type Document = Partial<Record<keyof typeof DOCUMENT, YamlNode>>;

/** A folder's files, parsed but not yet compared with any state. */
export interface Folder {
  readonly name: Text;
  readonly manages: readonly Text[];
  readonly sensitiveTags: readonly string[];
  readonly documents: readonly Document[];
}

const FOLDER_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_./-]{0,254}$/u;

export function isFolderName(name: string): boolean {
  return FOLDER_NAME.test(name);
}

/** Undefined where it cannot be known what the folder is. */
export async function readFolder(
  files: readonly SourceFile[],
  yaml: ValueReader,
): Promise<Folder | undefined> {
  const nodes = await parseFiles(files, yaml);
  const unparsed = yaml.failed;
  const versions = nodes.flatMap((node) =>
    node.kind === 'mapping'
      ? (yaml.text(node.entries.find(([key]) => key.text === 'version')?.[1]) ?? [])
      : [],
  );
  const other = versions.find(({ text }) => Number(text) !== Number(FORMAT_VERSION));
  if (other) {
    const advice = `This Weir reads version ${FORMAT_VERSION}.`;
    return yaml.error(other, `The format version ${other.text} is not known`, advice);
  }

  const documents = nodes.map((node) => yaml.fields(node, DOCUMENT));
  const [head, ...repeats] = documents.filter(({ name, manages }) => name ?? manages);
  const advice = 'Begin with `weir policy export`, or write weir.yaml with version, name and manages.';
  if (!head)
    return unparsed ? undefined : yaml.error(undefined, 'No file says what this folder manages', advice);
  const place = head.name ?? head.manages;
  for (const repeat of repeats) {
    const problem = `The folder is already described at ${place && describePlace(place)}`;
    yaml.error(repeat.name ?? repeat.manages, problem, 'Keep name and manages together, in one file.');
  }
  if (versions.length === 0)
    yaml.error(place, 'The format version is missing', `Add "version: ${FORMAT_VERSION}".`);
  if (!head.manages)
    yaml.error(place, 'The key manages is missing', 'List catalogs and schemas, or write [].');
  const name = yaml.text(head.name);
  if (!name || !isFolderName(name.text))
    return yaml.error(
      place,
      name ? `${name.text} cannot be a folder's name` : 'The folder needs a name',
      'Use letters, digits and _ . / -.',
    );
  return {
    name,
    manages: yaml.texts(head.manages),
    sensitiveTags: documents
      .flatMap((each) => yaml.texts(each.sensitive_tags))
      .map(({ text }) => text.toLowerCase()),
    documents,
  };
}
