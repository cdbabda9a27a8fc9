/** A lateral join that gives, as `self.column_id`, a column and those that it has succeeded or is succeeded by. */
export const renamingsSql = (tableId: string, columnId: string): string => `LATERAL (
  SELECT ${columnId} AS column_id UNION SELECT other.column_id FROM table_columns own JOIN table_columns other USING (table_id)
  WHERE own.table_id = ${tableId} AND own.column_id = ${columnId}
    AND coalesce(other.successor_id, other.column_id) = coalesce(own.successor_id, own.column_id)) self`;
