import { Link } from 'wouter';
import { addressOfObject, type ObjectRef } from '../shell/address';

export function addressOfColumn(table: ObjectRef, column: string): string {
  return addressOfObject(table, { tab: 'columns', column });
}

export function ColumnLink({ table, column }: { table: ObjectRef; column: string }) {
  return (
    <Link href={addressOfColumn(table, column)}>
      <code>{column}</code>
    </Link>
  );
}
