import type { MigrationInterface, QueryRunner } from 'typeorm';

const CALL = String.raw`is_(account_group_)?member["\x60]?\s*(\(|/\*|--|\\)`;
const OTHER_NAME = String.raw`(?<=\()\s*'(?!account users')[^'\\]*'\s*\)`;

/**
 * `account users` has become a name for everyone, where `is_member()` was FALSE for it. If a stored expression
 * can ask about that name, also through a column or an attribute, an empty group takes it and keeps it FALSE.
 */
export class AccountUsers1799000001625 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(
      `INSERT INTO principals (id, name, name_key, kind, source)
       SELECT gen_random_uuid(), 'account users', 'account users', 'GROUP', 'LOCAL'
       WHERE EXISTS (
         SELECT FROM (
           SELECT expression FROM policies
           UNION ALL SELECT sql FROM views
           UNION ALL SELECT protection::text FROM dropped_protections
         ) stored WHERE expression ~* $1)
       ON CONFLICT (name_key) DO NOTHING`,
      [`${CALL}(?!${OTHER_NAME})`],
    );
  }

  /** The group stays, since it may have members and grants by now. */
  async down(): Promise<void> {}
}
