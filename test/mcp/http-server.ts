import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { onTestFinished } from "vitest";

type Params = { name?: string; cursor?: string; arguments?: object; _meta?: Record<string, unknown> };
type Message = { id?: number; method: string; params?: Params };
export type Received = Message & { headers: IncomingHttpHeaders; url?: string; body: string };
/** Gives a result, or nothing when it deals with the response itself. */
type Handler = (request: Received, response: ServerResponse) => object | undefined | Promise<object | undefined>;

export const toolNamed = (name: string, more = {}) => ({ name, inputSchema: { type: "object" }, ...more });
export const text = (value: string) => ({ content: [{ type: "text", text: value }] });

/** A strict MCP server of one protocol era, on loopback. */
export async function httpServer(
  era: "old" | "new",
  handlers: { list?: Handler; call?: Handler; token?: string } = {},
) {
  const received: Received[] = [];
  const sessions = new Set<unknown>();
  const cache = era === "new" ? { ttlMs: 0, cacheScope: "private" } : {};

  const server = createServer(async (incoming, response) => {
    const { headers, url } = incoming;
    if (incoming.method === "DELETE") sessions.delete(headers["mcp-session-id"]);
    if (incoming.method !== "POST") return response.writeHead(405).end();
    const body = await readText(incoming);
    const request = { ...(JSON.parse(body) as Message), headers, url, body };
    const { id, method, params } = request;
    received.push(request);
    const reply = (result: object) =>
      response.writeHead(200, { "content-type": "application/json", connection: "close" }).end(
        JSON.stringify({
          jsonrpc: "2.0",
          id,
          result: era === "new" ? { resultType: "complete", ...result } : result,
        }),
      );

    if (handlers.token && headers.authorization !== `Bearer ${handlers.token}`) return response.writeHead(401).end();
    if (era === "new") {
      const version = params?._meta?.["io.modelcontextprotocol/protocolVersion"];
      const agree = headers["mcp-method"] === method && headers["mcp-name"] === params?.name;
      if (version !== "2026-07-28" || headers["mcp-protocol-version"] !== version || !agree) {
        return response.writeHead(400).end();
      }
      if (method === "server/discover")
        return reply({ supportedVersions: [version], capabilities: { tools: {} }, ...cache });
    } else if (method === "initialize") {
      const session = `session-${received.length}`;
      sessions.add(session);
      response.setHeader("mcp-session-id", session);
      return reply({
        protocolVersion: "2025-11-25",
        capabilities: { tools: {} },
        serverInfo: { name: "s", version: "1" },
      });
    } else if (!sessions.has(headers["mcp-session-id"])) {
      return response.writeHead(headers["mcp-session-id"] ? 404 : 400).end();
    }
    if (id === undefined) return response.writeHead(202, { connection: "close" }).end();

    const { list = () => ({ tools: [toolNamed("work")] }), call = () => text("done") } = handlers;
    const result = await (method === "tools/list" ? list : call)(request, response);
    if (result) reply(method === "tools/list" ? { ...cache, ...result } : result);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  async function stop() {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  }
  onTestFinished(stop);
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`,
    received,
    count: (method: string) => received.filter((request) => request.method === method).length,
    sessions,
    stop,
  };
}
