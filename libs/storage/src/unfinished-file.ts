/** HDFS and Azure's Data Lake API show a file as empty until its writer flushes it, and keep its bytes meanwhile. */
export const isUnfinished = (name: string, size: number): boolean =>
  size === 0 && /\.(parquet|json)\b[^/]*$/.test(name);

export const UNFINISHED_FILE =
  "an empty Parquet or JSON file in the table's folder may be an unfinished upload (let it finish, or delete it)";
