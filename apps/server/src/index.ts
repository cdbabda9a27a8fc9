import './configuration/production-mode.js';

export { readConfiguration } from './configuration/read-configuration.js';
export type { ServerOptions } from './configuration/server-options.js';
export { printGraphqlSchema } from './doors/graphql/print-schema.js';
export { startServer, type RunningServer } from './start-server.js';
