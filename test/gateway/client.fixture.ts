import { S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';
import type { WeirClient } from '../support/client.js';
import type { TestWeir } from '../support/weir.js';

export interface Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

export async function accessKeyFor(weir: WeirClient, principal: string, clauses = ''): Promise<Keys> {
  const [row] = await weir.rows(`CREATE ACCESS KEY FOR ${principal} ${clauses}`);
  return { accessKeyId: String(row?.['access_key_id']), secretAccessKey: String(row?.['secret_access_key']) };
}

export const gatewayUrlOf = ({ server }: TestWeir): string => server.gatewayUrl;

export function s3ClientOf(weir: TestWeir, credentials: Keys, config: S3ClientConfig = {}): S3Client {
  const place = { endpoint: gatewayUrlOf(weir), region: 'us-east-1', forcePathStyle: true };
  return new S3Client({ ...place, credentials: { ...credentials }, maxAttempts: 1, ...config });
}
