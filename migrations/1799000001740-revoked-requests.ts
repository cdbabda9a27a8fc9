import type { MigrationInterface, QueryRunner } from 'typeorm';

/** An approved request stayed so after its grants were revoked. */
export class RevokedRequests1799000001740 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      UPDATE access_requests r SET state = 'REVOKED'
      WHERE state = 'APPROVED' AND (until IS NULL OR until > now()) AND NOT EXISTS (
        SELECT FROM grants g
        WHERE g.securable_id = r.securable_id AND g.principal_id = r.requester_id
          AND g.effect = 'ALLOW' AND g.privilege = ANY(r.privileges))`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`UPDATE access_requests SET state = 'APPROVED' WHERE state = 'REVOKED'`);
  }
}
