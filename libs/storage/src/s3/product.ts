/** What serves an endpoint. 'S3' is any store that is not known to differ. */
export type Product = 'S3' | 'Amazon' | 'Google' | 'OSS' | 'MinIO';

/** A proxy may replace `Server`, and passes on the store's own headers. */
export function productOf(headers: Readonly<Record<string, string | undefined>>): Product {
  const { server } = headers;
  if (server === 'UploadServer' || 'x-guploader-uploadid' in headers) return 'Google';
  if (server === 'AliyunOSS' || 'x-oss-request-id' in headers) return 'OSS';
  return server === 'MinIO' ? 'MinIO' : 'S3';
}
