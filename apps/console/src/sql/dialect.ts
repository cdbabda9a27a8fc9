import { SQLDialect } from '@codemirror/lang-sql';

/** Words that are safer in backticks where they are a name. */
const RESERVED = `all and as between by case cast cross current_date current_timestamp current_user
  distinct else end except exists false for from full group
  having in inner intersect is join left like limit not null offset on or order outer qualify right select table
  then true union using when where with`.split(/\s+/);

const OTHERS =
  `access add alter analyze apply asc async attributes audit browse cancel cascade catalog catalogs check
  clone column columns comment constraint copy create credential delete delta deny desc describe detail drop dry
  enforce erase erasure execute explain external filter findings floor force function functions grant grants history
  hold holds if impact insert into job jobs key legal lineage location manage mask matched merge metastore modify
  optimize over overwrite owner partition partitioned policies policy preview principal privileges queries query
  recipient refresh rename replace restore retention returns revoke row run schema schemas search service set share
  show storage sync tables tag tags tblproperties to token unset update use user vacuum values version view views
  volume`.split(/\s+/);

/** For colours and completion only. The server is the judge of what is valid. */
export const dialect = SQLDialect.define({
  keywords: [...RESERVED, ...OTHERS].join(' '),
  types:
    'array bigint binary boolean date decimal double float int map smallint string struct timestamp tinyint',
  identifierQuotes: '`',
  doubleQuotedStrings: true,
  backslashEscapes: true,
});

export function isReserved(name: string): boolean {
  return RESERVED.includes(name.toLowerCase());
}
