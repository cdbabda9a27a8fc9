import { hash } from 'node:crypto';
import type { Schema } from 'avsc';

const MAGIC = Buffer.from('Obj\x01');
const SYNC = hash('sha256', 'weir', 'buffer').subarray(0, 16);

export type AvroWriter = (metadata: Readonly<Record<string, string>>, records: readonly object[]) => Buffer;

/** Frames the files itself, since the library's encoder drops field ids and picks a random marker. */
export async function avroWriterOf(schema: object): Promise<AvroWriter> {
  const { Type, types } = (await import('avsc')).default;
  // The library's own takes only numbers, which lack the precision.
  const exactLong = types.LongType.__with({
    fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
    toBuffer: (value: number | bigint) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer),
    fromJSON: BigInt,
    toJSON: Number,
    isValid: (value: unknown) => typeof value === 'bigint' || Number.isSafeInteger(value),
    compare: (a: bigint, b: bigint) => Math.sign(Number(a - b)),
  });
  const record = Type.forSchema(schema as Schema, { registry: { long: exactLong } });
  const header = Type.forSchema({ type: 'map', values: 'string' });
  const long = Type.forSchema('long');
  return (metadata, records) => {
    const own = { 'avro.schema': JSON.stringify(schema), 'avro.codec': 'null' };
    const data = Buffer.concat(records.map((each) => record.toBuffer(each)));
    const block =
      records.length > 0 ? [long.toBuffer(records.length), long.toBuffer(data.length), data, SYNC] : [];
    return Buffer.concat([MAGIC, header.toBuffer({ ...own, ...metadata }), SYNC, ...block]);
  };
}
