import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cloudEnvironment } from '../../support/loopback.js';
import { minioProgram } from './minio.js';

const START_TIMEOUT_MS = 60_000;

/** Starts a MinIO of its own on loopback, with one bucket. It is empty unless `keptFolder` has an earlier run's. */
export async function startMinio(bucket = 'lake', keptFolder = undefined) {
  const folder = keptFolder ?? (await mkdtemp(join(tmpdir(), 'weir-minio-')));
  await mkdir(folder, { recursive: true });
  const address = `127.0.0.1:${await freePort()}`;
  const endpoint = `http://${address}`;
  const credentials = { accessKeyId: 'weir-test', secretAccessKey: randomBytes(16).toString('hex') };
  const region = 'us-east-1';
  const server = spawn(minioProgram(), ['server', '--quiet', '--address', address, folder], {
    env: {
      ...cloudEnvironment(),
      HOME: folder,
      MINIO_ROOT_USER: credentials.accessKeyId,
      MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
      MINIO_UPDATE: 'off',
      MINIO_BROWSER: 'off',
      MINIO_CALLHOME_ENABLE: 'off',
      PATH: process.env.PATH,
    },
    stdio: 'ignore',
  });
  const exited = once(server, 'exit');
  const client = new S3Client({ endpoint, region, credentials, forcePathStyle: true });

  async function stop() {
    client.destroy();
    server.kill('SIGKILL');
    await exited;
    if (!keptFolder) await rm(folder, { recursive: true, force: true });
  }

  for (const deadline = Date.now() + START_TIMEOUT_MS; ; await sleep(100)) {
    try {
      await client.send(new CreateBucketCommand({ Bucket: bucket }));
      break;
    } catch (error) {
      if (error.name === 'BucketAlreadyOwnedByYou') break;
      if (server.exitCode === null && Date.now() < deadline) continue;
      await stop();
      throw new Error('MinIO did not start', { cause: error });
    }
  }

  return {
    bucket,
    url: `s3://${bucket}`,
    client,
    /** For Weir's S3Storage. */
    options: { endpoint, region, ...credentials, pathStyle: true },
    /** For `storage_options` of delta-rs and Polars, and for the environment of a child process. */
    environment: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: region,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_ALLOW_HTTP: 'true',
    },
    stop,
  };
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
