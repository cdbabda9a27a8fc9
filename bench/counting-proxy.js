import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';

/** Stands before an S3 endpoint, and notes what each reply held. */
export async function startCountingProxy(endpoint) {
  const agent = new Agent({ keepAlive: true });
  const replies = [];
  const server = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    const forwarded = request(endpoint + url, { method, headers, agent }, (answer) => {
      const start = Number(/^bytes (\d+)/.exec(answer.headers['content-range'] ?? '')?.[1] ?? 0);
      const reply = { path: decodeURIComponent(url.split('?')[0]), start, bytes: 0 };
      replies.push(reply);
      answer.on('data', (chunk) => (reply.bytes += chunk.length));
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    endpoint: `http://127.0.0.1:${server.address().port}`,
    /** The result of `work`, with the replies that storage gave meanwhile. */
    async during(work) {
      const before = replies.length;
      return { result: await work(), replies: replies.slice(before) };
    },
    stop() {
      agent.destroy();
      server.close().closeAllConnections();
    },
  };
}
