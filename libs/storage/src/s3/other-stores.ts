import { WeirError } from '#lib/errors';
import { displayUrl } from '../location.js';
import type { Dialect } from './dialect.js';
import type { Product } from './product.js';
import type { S3Connection } from './s3-connection.js';
import { S3 } from './s3-requests.js';
import { S3Versions } from './s3-versions.js';

// The stores that answer S3's requests, but keep neither its promise of an atomic create nor of a whole listing.

interface Shortfall {
  readonly ofWrites: string;
  readonly ofListings: string;
  readonly remedy: string;
}

const SHORTFALLS: Partial<Record<Product, Shortfall>> = {
  Google: {
    ofWrites: "Google's S3-compatible API may let commits overwrite each other",
    ofListings: "Google's S3-compatible API does not show soft-deleted objects",
    remedy: 'a gs:// location with a Google credential',
  },
  OSS: {
    ofWrites: "the endpoint is Alibaba OSS, which lacks S3's guard against overwriting",
    ofListings: "the endpoint is Alibaba OSS, which may not answer S3's questions about versions",
    remedy: 'an oss:// location with an OSS credential',
  },
};

export function isGoogleEndpoint(endpoint: string | undefined): boolean {
  if (endpoint === undefined || !URL.canParse(endpoint)) return false;
  return /(^|\.)(googleapis\.com|storage\.cloud\.google\.com)\.?$/.test(new URL(endpoint).hostname);
}

/** Without a `known` product, the store's answers tell. */
function dialectOf(known?: Product): Dialect {
  const shortfallAt = async (s3: S3Connection, url: string): Promise<Shortfall | undefined> =>
    SHORTFALLS[known ?? (await s3.productAt(url))];
  return {
    ...S3,
    versionsOf: (s3) =>
      Object.assign(new S3Versions(s3), {
        async blindSpots(url: string): Promise<string[]> {
          const shortfall = await shortfallAt(s3, url);
          return shortfall ? [`${shortfall.ofListings}, so use ${shortfall.remedy}`] : [];
        },
      }),
    async requireAtomicCreate(s3, url) {
      const shortfall = await shortfallAt(s3, url);
      if (!shortfall) return;
      throw new WeirError('NOT_SUPPORTED', `Cannot write ${displayUrl(url)} safely: ${shortfall.ofWrites}`, {
        suggestion: `Use ${shortfall.remedy}.`,
      });
    },
  };
}

export const GOOGLE = dialectOf('Google');
export const ANY_STORE = dialectOf();
