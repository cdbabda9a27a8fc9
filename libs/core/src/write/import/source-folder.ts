import { WeirError } from '#lib/errors';
import { type Field, fieldAt, formatName, parseScalar, type Scalar, typeName, Types } from '#lib/expr';
import { decodePath, displayUrl, type FileEntry, folderPrefix, type Storage } from '#lib/storage';
import { LOG_FOLDER } from '../../log/log-files.js';

const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';

export interface SourceFile extends FileEntry {
  /** What its folders say, such as `day=2024-01-31`, in their order. */
  readonly partition: readonly (readonly [name: string, text: string])[];
}

/** The data files at or under a location. As in Spark, names that begin with `_` or `.` are no data. */
export async function listSourceFiles(
  storage: Storage,
  location: string,
  format = 'Parquet',
): Promise<SourceFile[]> {
  const single = await storage.head(location);
  if (single && !single.isFolder) return [{ ...single, partition: [] }];
  const files: SourceFile[] = [];
  for await (const entry of storage.list(location, { recursive: true })) {
    const steps = decodePath(entry.url.slice(folderPrefix(location).length)).split('/');
    // Its folder also holds files of rows that were deleted long ago.
    if (steps.includes(LOG_FOLDER) && !steps.at(-1)!.startsWith('.')) {
      throw new WeirError(
        'INVALID_ARGUMENT',
        `${displayUrl(location)} holds a Delta table, not plain ${format} files`,
      );
    }
    const isHidden = steps.some(
      (step) => step.startsWith('.') || (step.startsWith('_') && !step.includes('=')),
    );
    if (isHidden) continue;
    if (entry.isLink)
      throw new WeirError('LOCATION_NOT_ALLOWED', `${displayUrl(entry.url)} is a symbolic link`);
    if (entry.size === 0) continue;
    const partition = steps.slice(0, -1).flatMap((step) => {
      const [, name, text] = /^([^=]+)=(.*)$/s.exec(step) ?? [];
      return name === undefined ? [] : [[decodePath(name), decodePath(text!)] as const];
    });
    files.push({ ...entry, partition });
  }
  if (files.length > 0) return files;
  throw new WeirError('PATH_NOT_FOUND', `There are no ${format} files at ${displayUrl(location)}`);
}

/** The names of the partition folders, which must be the same above every file. */
export function partitionNamesOf(files: readonly SourceFile[]): string[] {
  const namesOf = ({ partition }: SourceFile): string[] => partition.map(([name]) => name);
  const [first] = files;
  const other = files.find(
    (file) => namesOf(file).join('/').toLowerCase() !== namesOf(first!).join('/').toLowerCase(),
  );
  if (!other) return first ? namesOf(first) : [];
  const problem = `${displayUrl(first!.url)} and ${displayUrl(other.url)} lie in partition folders of different columns`;
  throw new WeirError('INVALID_ARGUMENT', problem);
}

/** The columns that the partition folders give values to, with the types that they have in the table. */
export function partitionFieldsOf(files: readonly SourceFile[], table: readonly Field[]): Field[] {
  return partitionNamesOf(files).map((name) => ({
    name,
    type: fieldAt(table, [name])?.type ?? Types.string,
    nullable: true,
  }));
}

export function partitionValuesIn({ url, partition }: SourceFile, fields: readonly Field[]): Scalar[] {
  return fields.map(({ name, type }) => {
    const text = partition.find(([own]) => own.toLowerCase() === name.toLowerCase())?.[1] ?? '';
    const value = text === '' || text === NULL_FOLDER ? null : parseScalar(type, text);
    if (value !== undefined) return value;
    const problem = `The folder of ${displayUrl(url)} gives ${formatName([name])} a value that is no ${typeName(type)}`;
    throw new WeirError('TYPE_MISMATCH', problem);
  });
}
