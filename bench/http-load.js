// A child process that keeps connections busy with GET requests, one at a time on each. It reads no more of a
// reply than its status and length, so that on two cores the server and not the client sets the pace.
import { connect } from 'node:net';

function keepBusy({ url, token, paths }, next, until) {
  const { hostname, port, host } = new URL(url);
  return new Promise((resolve, reject) => {
    const socket = connect({ host: hostname, port, noDelay: true }).setEncoding('latin1');
    let received = '';
    let answered = 0;
    const ask = () =>
      socket.write(
        `GET ${paths[next() % paths.length]} HTTP/1.1\r\nhost: ${host}\r\nauthorization: Bearer ${token}\r\n\r\n`,
      );
    socket.on('connect', ask).on('error', reject);
    socket.on('close', () => reject(new Error('The server closed a connection')));
    socket.on('data', (chunk) => {
      received += chunk;
      const head = received.indexOf('\r\n\r\n');
      if (head < 0 || received.length < head + 4 + Number(/content-length: (\d+)/i.exec(received)[1])) return;
      if (!received.startsWith('HTTP/1.1 200')) return void socket.destroy(new Error(received));
      received = '';
      answered++;
      if (performance.now() < until) return void ask();
      resolve(answered);
      socket.destroy();
    });
  });
}

let sent = 0;
process.on('message', async (load) => {
  const started = performance.now();
  const counts = await Promise.all(
    Array.from({ length: load.connections }, () => keepBusy(load, () => sent++, started + load.ms)),
  );
  process.send((counts.reduce((a, b) => a + b) * 1000) / (performance.now() - started));
});
