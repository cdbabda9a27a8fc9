// A server of its own serves one cold read of the table in its argument, and reports its peak memory.
import { govern, read } from './gateway-reader.js';
import { report } from './measuring.js';
import { FOLDER } from './rows-tables.js';
import { withServer } from './server.js';

const [{ digest }] = await withServer(
  async (server) => {
    const served = await govern(server, process.argv[2]);
    return read({ rounds: 1, streaming: true, tables: [served('governed')] });
  },
  { allowedPaths: [FOLDER] },
);
report({ rows: digest[0] });
