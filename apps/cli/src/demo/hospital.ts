import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Lakehouse, rowsOf } from '#lib/core';
import { Types, type DataType, type Value } from '#lib/expr';

const DEPARTMENTS = ['CARDIO', 'ONCO', 'NEURO'];
const FIRST_NAMES = ['Amara', 'Bruno', 'Chen', 'Dalia', 'Emil', 'Farah', 'Goran', 'Hana', 'Ines', 'Jonas'];
const LAST_NAMES = ['Abara', 'Berg', 'Costa', 'Dvorak', 'Endo', 'Fischer'];
const PATIENTS = FIRST_NAMES.length * LAST_NAMES.length;
const READINGS_EACH = 20;
const FIRST_READING_MICROS = BigInt(Date.UTC(2025, 0, 6, 8)) * 1000n;
const MINUTE_MICROS = 60_000_000n;

interface GeneratedTable {
  readonly columns: Record<string, DataType>;
  readonly partitionColumns?: string[];
  readonly rows: Value[][];
}

/** Writes the tables `patients`, `vitals` and `doctors`. The data is made up, and the same every time. */
export async function writeHospital(lake: string): Promise<void> {
  await mkdir(lake, { recursive: true });
  const lakehouse = new Lakehouse();
  try {
    for (const [name, table] of Object.entries({
      patients: patients(),
      vitals: vitals(),
      doctors: doctors(),
    })) {
      const fields = Object.entries(table.columns).map(([column, type]) => ({
        name: column,
        type,
        nullable: true,
      }));
      const created = await lakehouse.createTable(join(lake, name), {
        fields,
        partitionColumns: table.partitionColumns,
      });
      await created.append(rowsOf(fields, table.rows));
    }
  } finally {
    await lakehouse.close();
  }
}

function patients(): GeneratedTable {
  const { integer, string } = Types;
  const rows = Array.from({ length: PATIENTS }, (_, patient) => {
    const name = `${pick(FIRST_NAMES, patient)} ${pick(LAST_NAMES, patient + Math.floor(patient / 30))}`;
    const email = `${name.toLowerCase().replace(' ', '.')}@example.org`;
    const phone = `202-555-0${100 + patient}`;
    return [BigInt(patient + 1), name, between(19, 90, patient), email, phone, pick(DEPARTMENTS, patient)];
  });
  const columns = {
    patient_id: integer,
    name: string,
    age: integer,
    email: string,
    phone: string,
    dept_code: string,
  };
  return { columns, partitionColumns: ['dept_code'], rows };
}

function vitals(): GeneratedTable {
  const { integer, string, timestamp } = Types;
  const rows = Array.from({ length: PATIENTS * READINGS_EACH }, (_, reading) => {
    const patient = reading % PATIENTS;
    const takenAt = FIRST_READING_MICROS + BigInt(reading) * 6n * MINUTE_MICROS;
    return [
      BigInt(patient + 1),
      takenAt,
      between(55, 118, reading),
      between(98, 165, reading),
      pick(DEPARTMENTS, patient),
    ];
  });
  const columns = {
    patient_id: integer,
    taken_at: timestamp,
    heart_rate: integer,
    systolic: integer,
    dept_code: string,
  };
  return { columns, partitionColumns: ['dept_code'], rows };
}

function doctors(): GeneratedTable {
  return {
    columns: { doctor: Types.string, dept_code: Types.string },
    rows: [
      ['ana', 'CARDIO'],
      ['ben', 'ONCO'],
      ['ben', 'NEURO'],
    ],
  };
}

function pick(choices: readonly string[], index: number): string {
  return choices[index % choices.length] ?? '';
}

/** Spreads consecutive numbers over a range, in no visible order. */
function between(low: number, high: number, index: number): bigint {
  return BigInt(low + ((Math.imul(index + low, 0x9e3779b1) >>> 8) % (high - low + 1)));
}
