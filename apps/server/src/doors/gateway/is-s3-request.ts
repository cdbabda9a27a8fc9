import type { IncomingMessage } from 'node:http';
import { BUCKET } from '#lib/governed-read';

/** The bucket, or a presigned list of buckets. No other door has a route under the bucket's name. */
const S3_URL = new RegExp(`^/(?:${BUCKET}(?:[/?]|$)|\\?(?:.*&)?X-Amz-Signature=)`);
const S3_SIGNATURE = /^AWS[4 ]/;

/** Tells the gateway's requests from the rest on the server's own port. Other doors take only bearer tokens. */
export function isS3Request({ url = '', headers }: Pick<IncomingMessage, 'url' | 'headers'>): boolean {
  return S3_URL.test(url) || S3_SIGNATURE.test(headers.authorization ?? '');
}
