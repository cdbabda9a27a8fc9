import { startMinio } from './tools/minio-server.js';

export { startMinio };
export type Minio = Awaited<ReturnType<typeof startMinio>>;
