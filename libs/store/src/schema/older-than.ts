import { Raw, type FindOperator } from 'typeorm';

/** A repository's condition on a time, by the database's clock, which all replicas share. */
export function olderThan(interval: `${number} ${'day' | 'days'}`): FindOperator<Date> {
  return Raw((column) => `${column} < now() - interval '${interval}'`);
}
