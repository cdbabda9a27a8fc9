import { isOssEndpoint } from '../oss/oss-endpoints.js';
import { endpointOption, flagOption, invalidOption, type Provider } from '../provider.js';
import { cannotScope } from '../scoped-keys.js';
import { isGoogleEndpoint } from './other-stores.js';
import type { S3Options } from './s3-client.js';
import { S3Storage } from './s3-storage.js';
import { issueScopedKeys } from './scoped-keys.js';

export interface S3Credential extends Omit<S3Options, 'timeoutMs'> {
  readonly kind: 's3';
}

const BUCKET = /^[a-z0-9][\w.-]*$/i;

export const s3Provider: Provider<S3Credential> = {
  kind: 's3',
  name: 'S3',
  schemes: ['s3', 's3a', 's3n'],
  example: 's3://bucket/prefix',
  originOf: (_, bucket) => (BUCKET.test(bucket) ? `s3://${bucket}` : undefined),

  placeOf(origin, { endpoint }) {
    const host = endpoint === undefined ? '' : new URL(endpoint).hostname;
    if (/(^|\.)aliyuncs\.com\.?$/.test(host)) return origin.replace('s3:', 'oss:');
    if (isGoogleEndpoint(endpoint)) return origin.replace('s3:', 'gs:');
    return origin;
  },

  options: {
    access_key_id: 'secret',
    secret_access_key: 'secret',
    session_token: 'secret',
    role_arn: 'target',
    endpoint: 'target',
    region: 'setting',
    path_style: 'setting',
  },

  credentialOf(options) {
    const { access_key_id: accessKeyId, secret_access_key: secretAccessKey, region } = options;
    const { session_token: sessionToken, role_arn: roleArn } = options;
    if (!accessKeyId !== !secretAccessKey || (!accessKeyId && (sessionToken || !roleArn))) {
      throw invalidOption(
        'A storage credential needs both access_key_id and secret_access_key, or a role_arn',
      );
    }
    const pathStyle = flagOption('path_style', options['path_style']);
    if (region && !/^[\w-]+$/.test(region))
      throw invalidOption('The region must be a name such as us-east-1');
    const endpoint = endpointOption(options['endpoint']);
    return { kind: 's3', accessKeyId, secretAccessKey, sessionToken, roleArn, endpoint, region, pathStyle };
  },

  storageFor: (credential, settings) => new S3Storage({ ...credential, ...settings }),

  storageFromEnvironment() {
    const { AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, AWS_REGION, AWS_DEFAULT_REGION } = process.env;
    return new S3Storage({
      endpoint: AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL || undefined,
      region: AWS_REGION || AWS_DEFAULT_REGION || undefined,
    });
  },

  async vend(credential, request) {
    if (isOssEndpoint(credential.endpoint)) throw cannotScope('Weir vends none for OSS');
    if (isGoogleEndpoint(credential.endpoint)) throw cannotScope("Google's S3-compatible API has no STS");
    return issueScopedKeys(credential, request);
  },
};
