import { gzipSync } from "node:zlib";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { fetchPage } from "../../functions/execute/tools/web/fetch-page.ts";
import { webTools } from "../../functions/execute/tools/web/index.ts";
import { toolContext } from "../support/tool-context.ts";
import { type Handler, html, json, redirect, serve, stubDns, toolNamed } from "./servers.ts";

const ARTICLE = `<article><p>${"Tides rise twice a day along this coast. ".repeat(20)}</p></article>`;
const LOGIN = '<form><input name="user"><input type="password"><button>Sign in</button></form>';
const PDF = `%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 600 200] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <</Length 67>> stream
BT /F 12 Tf 20 100 Td (Revenue rose by 12 percent last year.) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF`;

async function fetchFrom(handler: Handler, path = "/", context = toolContext()) {
  const { url, host } = await serve(handler);
  return toolNamed(webTools, "fetch_url", { network: { allow: [host] } }).run({ url: url + path }, context);
}

test("a page gives clean text under its final URL, and becomes a source", async () => {
  const context = toolContext();
  const moved: Handler = ({ url }, response) =>
    url.pathname === "/" ? redirect(response, "/tides") : html(response, `<script>track()</script>${ARTICLE}`, "Tides");
  const page = await fetchFrom(moved, "/", context);

  expect(page).toMatchObject({ title: "Tides", url: expect.stringMatching(/\/tides$/), source: "s1" });
  expect(page.text).toContain("Tides rise twice");
  expect(page.text).not.toContain("track()");
  expect(context.sourced).toEqual([{ id: "s1", title: "Tides", url: page.url, text: page.text }]);
});

test("a gzipped GBK page is decoded", async () => {
  const body = gzipSync(iconv.encode("<title>报告</title><p>新能源汽车销量增长了百分之三十五。</p>", "gbk"));
  const headers = { "content-type": "text/html; charset=GBK", "content-encoding": "gzip" };
  const page = await fetchFrom((_request, response) => response.writeHead(200, headers).end(body));
  expect(page).toMatchObject({ title: "报告", text: expect.stringContaining("新能源汽车销量") });
});

test("a PDF gives its text, and JSON stays parsable, whatever the path says", async () => {
  const pdf: Handler = (_request, response) => response.setHeader("content-type", "application/pdf").end(PDF);
  expect((await fetchFrom(pdf, "/download.php")).text).toContain("Revenue rose by 12 percent");
  const value = { rate: 1.08, note: "<b>café</b>" };
  expect(JSON.parse((await fetchFrom((_request, response) => json(response, value), "/v1.2")).text)).toEqual(value);
});

test.each<[string, Handler]>([
  ["a 403", (_request, response) => response.writeHead(403).end("no")],
  ["a 401", (_request, response) => response.writeHead(401).end("no")],
  ["a bare sign-in form", (_request, response) => html(response, LOGIN)],
  [
    "a redirect to sign in",
    ({ url }, response) => (url.search ? html(response, ARTICLE) : redirect(response, "/login?next=1")),
  ],
])("%s fails for good", async (_what, handler) => {
  await expect(fetchFrom(handler)).rejects.toMatchObject({ code: "access_refused", retryable: false });
});

test("an article beside a sign-in box is read", async () => {
  expect((await fetchFrom((_request, response) => html(response, LOGIN + ARTICLE))).text).toContain("Tides");
});

test.each<[string, Handler, object]>([
  ["a 404", (_request, response) => json(response, {}, 404), { code: "http_error", retryable: false }],
  [
    "a 429",
    (_request, response) => json(response, {}, 429, { "retry-after": "3" }),
    { retryable: true, retryAfterMs: 3000 },
  ],
  ["a dropped connection", (_request, response) => response.destroy(), { code: "unreachable", retryable: true }],
  [
    "a redirect loop",
    (_request, response) => redirect(response, "/"),
    { message: expect.stringContaining("10 times") },
  ],
  ["a redirect to a file", (_request, response) => redirect(response, "file:///notes.txt"), { code: "url_refused" }],
  [
    "a page with only scripts",
    (_request, response) => html(response, "<script>draw()</script>", ""),
    { code: "empty_page" },
  ],
])("%s is reported as such", async (_what, handler, error) => {
  await expect(fetchFrom(handler)).rejects.toMatchObject(error);
});

test("an unknown host is named", async () => {
  stubDns(() => undefined);
  const attempt = toolNamed(webTools, "fetch_url", {}).run({ url: "https://nowhere.test/" }, toolContext());
  await expect(attempt).rejects.toThrow("nowhere.test: there is no such host");
});

test("the size limit counts bytes after decompression", async () => {
  const bomb = gzipSync(Buffer.alloc(21 * 2 ** 20, "a"));
  const attempt = fetchFrom((_request, response) => response.writeHead(200, { "content-encoding": "gzip" }).end(bomb));
  await expect(attempt).rejects.toMatchObject({ code: "too_large" });
});

test("a body that never ends meets the deadline", async () => {
  const { url, host } = await serve((_request, response) => response.write("a"));
  const attempt = fetchPage({ allow: [host] }, url, { signal: toolContext().signal, deadlineMs: 100 });
  await expect(attempt).rejects.toMatchObject({ code: "too_slow", retryable: false });
});

test("a redirect's path goes back byte for byte, whatever its encoding", async () => {
  const site = await serve(({ url }, response) =>
    url.pathname === "/" ? redirect(response, "/caf\xe9") : json(response, url.pathname),
  );
  const tool = toolNamed(webTools, "fetch_url", { network: { allow: [site.host] } });
  expect((await tool.run({ url: site.url }, toolContext())).url).toBe(`${site.url}/caf%E9`);
});
