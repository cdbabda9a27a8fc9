import { byName, flag, record, tagPairs, text, texts, type Shape } from '../yaml/shapes.js';

export const FORMAT_VERSION = '1';

const POLICY = {
  with_tags: tagPairs('It applies only where all these tags are.'),
  when: text("It applies only to tables that meet this, such as has_tag('hr') AND NOT has_tag('public')."),
  to: texts('The principals to whom it applies, besides share recipients. Without it, everybody.'),
  except: texts('The principals to whom it does not apply.'),
  comment: text('Why it exists.'),
};

export const FILTER = {
  where: text('A Boolean SQL expression. A row is visible where it is TRUE.'),
  restrictive: flag('Joins it to the other filters of its table by AND, not OR.'),
  ...POLICY,
};

export const MASK = {
  column: text('The column, for a mask on one table.'),
  match_columns: text("The columns that it covers, such as has_tag('ssn') OR has_tag('email')."),
  using: text("HIDE, NULL, REDACT, REDACT('text'), HASH or LAST(n)."),
  as: text("A SQL expression of the column's type."),
  ...POLICY,
};

const privileges = texts('Privileges, such as SELECT or USE CATALOG.');
const GRANTS = {
  grants: byName('Privileges by principal.', privileges),
  denies: byName('Privileges by principal. A deny beats every grant.', privileges),
};

export const RETENTION = {
  files: text('How long the files of old versions are kept, such as 30 days.'),
  log: text('How long the log is kept.'),
  rows: text('The age at which rows expire.'),
  column: text('The date or time that gives a row its age.'),
  mode: text('enforce or report.'),
};

export const FLOOR = {
  keep: text('The least history that is kept, such as 365 days or 7 years.'),
  with_tags: POLICY.with_tags,
  comment: POLICY.comment,
};

export const COLUMN = { tags: tagPairs("The column's tags.") };
export const VOLUME = { tags: tagPairs('Its own tags.'), ...GRANTS };
export const FUNCTION = {
  parameters: texts('As in SQL, such as "region STRING, n INT DEFAULT 4".'),
  returns: text("A SQL type. By default, the body's."),
  as: text('The body: a SQL expression over the parameters.'),
  comment: text('What it is for.'),
  ...VOLUME,
};
export const CONTAINER = {
  ...VOLUME,
  row_filters: byName('Row filters by name.', record(FILTER)),
  masks: byName('Column masks by name.', record(MASK)),
  retention_floors: byName('Retention floors by name.', record(FLOOR)),
};
export const TABLE = {
  ...CONTAINER,
  columns: byName('Columns, and fields by dotted path.', record(COLUMN)),
  retention: record(RETENTION),
};

export const GROUP = { members: texts('Users, service principals and groups.') };
export const TAG = {
  values: texts('The allowed values. Without it, any.'),
  propagates: flag(
    'Derived columns get the tag where a mask matches it. With true they always do, and with never they do not.',
  ),
  comment: text('What it means.'),
  ...GRANTS,
};
export const SHARED_TABLE = {
  as: text('The schema.table that recipients see.'),
  history: flag('Lets recipients read old versions and changes.'),
};
export const SHARE = {
  comment: text('What it is for.'),
  tables: { anyOf: [texts('Tables by full name.'), byName('Tables by full name.', record(SHARED_TABLE))] },
  ...GRANTS,
};

export const EXPECTATION = {
  columns: texts('Exactly the columns that the principal gets.'),
  masks: byName('Exactly the masked columns.', text('HIDE, NULL, or the mask as it is declared.')),
  rows: texts('all, none, or the names of the visible sample rows.'),
};
export const INVARIANT = {
  nobody_outside: texts('The principals to whom it does not apply.'),
  may: text('read, write, manage or see_unmasked.'),
  tagged: tagPairs('The tags of the tables, or for see_unmasked of the columns.'),
  in: texts('Catalogs, schemas or tables. By default, all that the folder manages.'),
};

export const DOCUMENT = {
  version: text(`The format's version: ${FORMAT_VERSION}.`),
  name: text("The folder's name, by which the server knows what it manages."),
  manages: texts('The catalogs and schemas that the folder manages, with all that is in them.'),
  sensitive_tags: texts('Tag keys that plans call out, besides pii_type, classification and those of masks.'),
  groups: byName('Groups by name.', { anyOf: [GROUP.members, record(GROUP)] }),
  tags: byName('Tags by key.', record(TAG)),
  catalogs: byName('Catalogs by name.', record(CONTAINER)),
  schemas: byName('Schemas by full name.', record(CONTAINER)),
  tables: byName('Tables by full name.', record(TABLE)),
  views: byName('Views by full name.', record(VOLUME)),
  volumes: byName('Volumes by full name.', record(VOLUME)),
  functions: byName('SQL functions by full name.', record(FUNCTION)),
  shares: byName('Shares by name.', record(SHARE)),
  now: text("The time at which this document's tests run."),
  samples: byName("Rows for this document's tests, by table.", { type: ['object', 'array', 'null'] }),
  tests: byName(
    'Expected outcomes by table.',
    byName('By principal.', { anyOf: [text('denied, allowed or unrestricted.'), record(EXPECTATION)] }),
  ),
  invariants: byName('Rules that must hold for everyone, by title.', record(INVARIANT)),
};

export const JSON_SCHEMA: Shape = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'Weir policy file',
  ...record(DOCUMENT),
};
