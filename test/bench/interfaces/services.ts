import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { SMTPServer } from "smtp-server";
import { listen, sendJson, shut } from "../../../infra/local/loopback.ts";
import { startPostgres } from "../../executors/postgres-server.ts";
import { EACH, SECTION, type Work } from "./work.ts";

const MCP_SERVER = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js");

function workOn(site: string): Work[] {
  const page = `"${site}/page/" + ${EACH}.length`;
  const work = (name: string, title: string, sizes: number[], plan: string): Work => ({ name, title, sizes, plan });
  return [
    work("fetch", "Paragraphs in a fetched page", [10, 5000], `answer(fetch_url({ url: ${page} }).text.length)`),
    work("web", "Web searches", [1, 100], `answer(${EACH}.map(n => web_search({ query: "depot " + n })).length)`),
    work("browser", "Paragraphs in a browser", [10, 5000], `answer(browser({ url: ${page}, actions: [] }).title)`),
    work("mcp", "Calls to an MCP server", [1, 500], `answer(${EACH}.map(n => demo.echo({ message: "n" + n })).length)`),
    work(
      "postgres",
      "Rows from PostgreSQL",
      [10, 9000],
      `answer(db_query({ query: "SELECT n FROM generate_series(1, $1::int) n", params: [${EACH}.length] }).rowCount)`,
    ),
    work(
      "email",
      "Sections in an email",
      [2, 2000],
      `answer(send_email({ to: ["ops@example.com"], subject: "Depots", markdown: ${EACH}.map(n => ${SECTION}).join("\\n\\n") }).accepted)`,
    ),
    work(
      "script",
      "Numbers sorted by `run_js`",
      [10, 50_000],
      `answer(run_js({ code: "return input.sort((a, b) => b - a)[0]", input: ${EACH} }))`,
    ),
  ];
}

/** A web site, a search provider, a mail server, a database and an MCP server on this machine, and work that uses them. */
export async function startServices(): Promise<{ work: Work[]; settings: object; close(): Promise<void> }> {
  const web = createServer((request, response) => {
    const count = Number(/^\/page\/(\d+)/.exec(request.url)?.[1]);
    if (!count)
      return sendJson(response, 200, { results: [{ url: `${site}/page/1`, title: "Depots", content: "Open." }] });
    const paragraphs = Array.from({ length: count }, (_, n) => `<p>Lorry ${n} left the <b>depot</b> on time.</p>`);
    response.setHeader("content-type", "text/html; charset=utf-8");
    response.end(`<!doctype html><title>Depots</title><article>${paragraphs.join("")}</article>`);
  });
  const site = await listen(web);
  const mail = new SMTPServer({
    authOptional: true,
    disableReverseLookup: true,
    hideSTARTTLS: true,
    onData: (stream, _session, done) => stream.resume().on("end", done),
  });
  await once(mail.listen(0, "127.0.0.1"), "listening");
  const postgres = await startPostgres();
  return {
    work: workOn(site),
    settings: {
      network: { allow: [new URL(site).host] },
      search: { provider: "searxng", url: site },
      browser: {},
      mcpServers: { demo: { command: process.execPath, args: [MCP_SERVER, "stdio"], readOnly: ["echo"] } },
      postgres: { url: postgres.url, read: ["public.*"] },
      email: { from: "errand@example.com", smtp: `smtp://127.0.0.1:${mail.server.address().port}` },
      permissions: { send_email: "auto" },
    },
    async close() {
      postgres.stop();
      mail.close();
      await shut(web);
    },
  };
}
