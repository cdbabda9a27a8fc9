import type { Caller } from '#lib/audit';

export interface SharingOptions {
  readonly host: string;
  readonly port: number;
  /** Where clients reach the server, if a proxy stands before it. */
  readonly publicUrl?: string | undefined;
  /** Who signs the URLs of files that an unrestricted reader gets untouched. Default: Weir. */
  readonly sharingUrls?: 'weir' | 'storage' | undefined;
}

export const SHARING_OPTIONS = Symbol('SharingOptions');
export const SHARING_PATH = '/delta-sharing';

export function endpointOf({ publicUrl, host, port }: SharingOptions, { origin }: Caller): string {
  return (publicUrl?.replace(/\/+$/, '') ?? origin ?? `http://${host}:${port}`) + SHARING_PATH;
}
