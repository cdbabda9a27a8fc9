// A bare Fastify route that answers every table with the bytes in its argument.
import Fastify from 'fastify';

const [body] = process.argv.slice(2);
const server = Fastify();
server.get('/api/2.1/unity-catalog/tables/:name', (_, reply) => {
  reply.type('application/json; charset=utf-8').send(body);
});
process.once('disconnect', () => process.exit());
process.send(await server.listen({ host: '127.0.0.1', port: 0 }));
