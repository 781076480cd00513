export { serveHttp } from '../util/mcp-http.ts';
