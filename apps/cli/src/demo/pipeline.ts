import { join } from 'node:path';
import { Lakehouse, rowsOf } from '#lib/core';
import { Types, type DataType, type Field, type Value } from '#lib/expr';

const DEPARTMENTS = ['CARDIO', 'ONCO', 'NEURO'];
const DAYS = [1n, 2n];
const VISITS_EACH_DAY = 30;

export const PIPELINE_TABLES = ['bronze.admissions', 'silver.visits', 'gold.daily_load'];

/** What the steward adds once the tables are registered. */
export const PIPELINE_STEWARDSHIP = `ALTER TAG pii_type SET PROPAGATE;
ALTER TABLE hospital.bronze.admissions ALTER COLUMN email SET TAGS (pii_type = 'email');
CREATE VIEW hospital.gold.busy_days AS SELECT day, dept_code FROM hospital.gold.daily_load WHERE minutes > 300;
CREATE LINEAGE FROM VIEW hospital.gold.busy_days TO 'dashboard://capacity';`;

const fieldsOf = (columns: Record<string, DataType>): Field[] =>
  Object.entries(columns).map(([name, type]) => ({ name, type, nullable: true }));

/** Runs two nights of a made-up pipeline, whose jobs name their sources in their commits as any engine's can. */
export async function writePipeline(lake: string): Promise<void> {
  const { long, string } = Types;
  const lakehouse = new Lakehouse();
  const create = async (
    name: string,
    fields: Field[],
  ): Promise<(rows: Value[][], lineage: object) => Promise<unknown>> => {
    const table = await lakehouse.createTable(join(lake, name), { fields });
    return (rows, lineage) => table.append(rowsOf(fields, rows), { commitInfo: { lineage } });
  };
  try {
    const bronze = await create(
      'admissions',
      fieldsOf({ day: long, email: string, dept: string, minutes: long, status: string }),
    );
    const silver = await create(
      'visits',
      fieldsOf({ day: long, contact: string, dept_code: string, minutes: long }),
    );
    const gold = await create('daily_load', fieldsOf({ day: long, dept_code: string, minutes: long }));
    for (const day of DAYS) {
      const admissions = admissionsOn(day);
      await bronze(
        admissions.map(({ email, dept, minutes, status }) => [
          day,
          email,
          dept.toLowerCase(),
          minutes,
          status,
        ]),
        { job: 'ingest', inputs: ['kafka://front-desk/admissions'] },
      );
      const visits = admissions.filter(({ status }) => status === 'done');
      await silver(
        visits.map(({ email, dept, minutes }) => [day, email, dept, minutes]),
        {
          job: 'clean',
          inputs: [`hospital.bronze.admissions@${day}`],
          sql: `INSERT INTO hospital.silver.visits SELECT day, email, upper(dept), minutes
                FROM hospital.bronze.admissions WHERE day = ${day} AND status = 'done'`,
        },
      );
      await gold(
        DEPARTMENTS.map((dept) => [
          day,
          dept,
          visits.reduce((sum, visit) => sum + (visit.dept === dept ? visit.minutes : 0n), 0n),
        ]),
        {
          job: 'summarize',
          inputs: [`hospital.silver.visits@${day}`],
          sql: `INSERT INTO hospital.gold.daily_load SELECT day, dept_code, sum(minutes)
                FROM hospital.silver.visits WHERE day = ${day} GROUP BY day, dept_code`,
        },
      );
    }
  } finally {
    await lakehouse.close();
  }
}

function admissionsOn(day: bigint): { email: string; dept: string; minutes: bigint; status: string }[] {
  return Array.from({ length: VISITS_EACH_DAY }, (_, visit) => ({
    email: `visitor${day}.${visit}@example.org`,
    dept: DEPARTMENTS[visit % DEPARTMENTS.length] ?? '',
    minutes: 10n + ((BigInt(visit) * 7n * day) % 55n),
    status: visit % 7 === 0 ? 'cancelled' : 'done',
  }));
}
