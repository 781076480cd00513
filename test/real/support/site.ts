// A small web app on loopback, for the browser's tests.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

/** Only a browser that runs its script shows "visit 1", and "sum 42" after a click. */
const page = (elsewhere: string): string => `<!doctype html><title>Shop</title><h1></h1>
<button onclick="this.textContent = 'sum ' + 6 * 7">Add</button> <a href="${elsewhere}">Elsewhere</a>
<script>document.querySelector('h1').textContent = 'visit ' + (localStorage.visits = +(localStorage.visits ?? 0) + 1)</script>`;

/** Its link and `/away` lead to `elsewhere`. mu takes 127.0.0.2, which is loopback too, for another site. */
export async function serveSite({ address = '127.0.0.1', elsewhere = '/' } = {}) {
  const requests: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    requests.push(url);
    if (url === '/away') response.writeHead(302, { location: elsewhere }).end();
    else response.writeHead(200, { 'content-type': 'text/html' }).end(page(elsewhere));
  });
  await once(server.listen(0, address), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const host = `${address}:${(server.address() as AddressInfo).port}`;
  return { host, url: `http://${host}/`, requests };
}
