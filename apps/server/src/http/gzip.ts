import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { WeirError } from '#lib/errors';

export async function unzipped(body: Buffer, maxOutputLength: number): Promise<Buffer> {
  try {
    return await promisify(gunzip)(body, { maxOutputLength });
  } catch (error) {
    throw error instanceof RangeError
      ? new WeirError(
          'LIMIT_EXCEEDED',
          `A request body holds at most ${maxOutputLength} bytes once it is unzipped`,
        )
      : new WeirError('INVALID_ARGUMENT', 'The request body is not valid gzip');
  }
}
