/** A lateral join that gives, as `self.column_id`, a column and those that it has succeeded or is succeeded by. */
export const renamingsSql = (tableId: string, columnId: string): string => `LATERAL (
  WITH latest AS (SELECT coalesce(
    (SELECT successor_id FROM table_columns own WHERE own.table_id = ${tableId} AND own.column_id = ${columnId}), ${columnId}) AS column_id)
  TABLE latest UNION SELECT other.column_id FROM table_columns other, latest
  WHERE other.table_id = ${tableId} AND other.successor_id = latest.column_id) self`;
