import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export type ControlSwitch = Awaited<ReturnType<typeof startControlSwitch>>;
export type Control = 'opa' | 'rules' | 'none';

interface Action {
  filterResources?: { table?: { columns?: string[] } }[];
}

const EXECUTE = { privileges: ['EXECUTE'] };

/** What lets everything through, by route. */
function openAnswer(route: string, body: string): unknown {
  if (route === 'rules') return { procedures: [EXECUTE], functions: [EXECUTE] };
  if (route !== 'batch') return { result: route === 'allow' || [] };
  const { filterResources = [] } = (JSON.parse(body) as { input: { action: Action } }).input.action;
  return { result: [...(filterResources[0]?.table?.columns ?? filterResources).keys()] };
}

/**
 * Lets one Trino server try both access controls. It passes the chosen control's requests to Weir as they are,
 * and answers the other's by allowing everything.
 */
export async function startControlSwitch(weirUrl: string) {
  let chosen: Control = 'none';
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const route = request.url!.split('?')[0]!.split('/').at(-1)!;
    const headers = { 'content-type': 'application/json' };
    const reply =
      chosen === (route === 'rules' ? 'rules' : 'opa')
        ? await fetch(weirUrl + request.url, body ? { method: 'POST', headers, body } : {})
        : Response.json(openAnswer(route, body));
    response.writeHead(reply.status, headers).end(await reply.text());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    choose: (control: Control) => void (chosen = control),
    stop: () => server.close().closeAllConnections(),
  };
}
