import { describe, expect, test } from "vitest";
import { webTools } from "../../functions/execute/tools/web/index.ts";
import { splitIntoPassages } from "../../functions/execute/tools/web/passages.ts";
import { probe } from "../../functions/execute/tools/web/probe.ts";
import { parseConfig } from "../../shared/config/config.ts";
import { estimateTokens } from "../../shared/model/tokens.ts";
import type { Json } from "../../shared/util/json.ts";
import { toolContext } from "../support/tool-context.ts";
import { json, serve, toolNamed } from "./servers.ts";

const secrets = { SERPER_API_KEY: "serper-key", TAVILY_API_KEY: "tavily-key" };
const link = "https://tides.test/a";

async function searching(provider: "serper" | "tavily" | "searxng", reply: unknown, status = 200) {
  const { url, requests } = await serve((_request, response) => json(response, reply, status));
  const config = { search: { provider, url }, network: { allow: [] } };
  const tool = toolNamed(webTools, "web_search", config);
  const context = toolContext({ secrets });
  return { config, tool, context, requests, run: () => tool.run({ query: "潮汐 & tides" }, context) };
}

describe("web_search", () => {
  const results = [{ title: "Tides", url: link, content: "Twice a day" }, { url: link }, { url: "javascript:x" }];

  test.each([
    ["serper", { organic: [{ title: "Tides", link, snippet: "Twice a day" }] }, { "x-api-key": "serper-key" }, "q"],
    ["tavily", { results }, { authorization: "Bearer tavily-key" }, "query"],
    ["searxng", { results, unresponsive_engines: [["bing", "timeout"]] }, {}, "q"],
  ] as const)("on %s gives citable results", async (provider, reply, headers, field) => {
    const { run, requests, context } = await searching(provider, reply);
    expect(await run()).toEqual({ results: [{ source: "s1", title: "Tides", url: link, snippet: "Twice a day" }] });
    expect(context.sourced).toEqual([{ id: "s1", title: "Tides", url: link, text: "Twice a day" }]);

    const request = requests[0] ?? expect.unreachable();
    expect(request).toMatchObject({ headers, url: { pathname: "/search" } });
    expect(request.body ? JSON.parse(request.body)[field] : request.url.searchParams.get(field)).toBe("潮汐 & tides");
  });

  test("says that an empty search is empty", async () => {
    const { run, tool, context } = await searching("serper", { organic: [] });
    const output = await run();
    expect(output).toEqual({ results: [], message: expect.stringContaining("found nothing") });
    expect(tool.foundNothing?.(output)).toBe(true);
    expect(context.sourced).toEqual([]);
  });

  test.each([
    ["searxng", { results: [], unresponsive_engines: [["bing", "timeout"]] }, 200, "bing: timeout", true],
    ["searxng", "Forbidden", 403, "search.formats", false],
    ["searxng", "<html>", 200, "search.url", false],
    ["serper", { message: "Not enough credits" }, 400, "Not enough credits", false],
    ["tavily", { detail: { error: "Unauthorized" } }, 401, "search.apiKey", false],
    ["tavily", { detail: { error: "Over the plan" } }, 432, "Over the plan", false],
    ["tavily", {}, 429, "429", true],
  ] as const)("does not take %s's %j (%i) for an empty search", async (provider, reply, status, reason, retryable) => {
    const { run } = await searching(provider, reply, status);
    await expect(run()).rejects.toMatchObject({ message: expect.stringContaining(reason), retryable });
  });

  test("the probe makes one search", async () => {
    const { config, context } = await searching("tavily", { results });
    expect(await probe(parseConfig(config), context.reveal)).toContain("tavily answered");
  });
});

test.each(["web_search", "deep_search"])("%s names the setting when there is no provider", async (name) => {
  const attempt = toolNamed(webTools, name, {}).run({ query: "a", question: "a" }, toolContext());
  await expect(attempt).rejects.toMatchObject({ code: "not_configured", message: expect.stringContaining("`search`") });
});

describe("deep_search", () => {
  const FILLER = "这一段讲的是别的事情，与问题无关。\n".repeat(3000);
  const PAGES: Record<string, string> = {
    "/sales": `${FILLER}电动车销量为 950 万辆。\n${FILLER}`,
    "/exports": "出口 120 万辆。",
    "/long": "A line.\n".repeat(40_000),
  };
  const HITS: Record<string, string[]> = {
    电动车销量: ["/sales", "/closed"],
    价格: ["/closed"],
    long: ["/long"],
    出口: ["/sales", "/exports"],
  };
  const finding = (text: string, ...sources: string[]) => ({ text, sources });

  async function researching(replies: Json[], deep = {}) {
    const site = await serve(({ url }, response) => {
      const page = PAGES[url.pathname];
      if (page) return response.setHeader("content-type", "text/plain; charset=utf-8").end(page);
      const query = url.searchParams.get("q");
      if (!query || query === "broken") return response.writeHead(403).end();
      const results = (HITS[query] ?? []).map((path) => ({
        title: path,
        url: url.origin + path,
        content: "均价 15 万元。",
      }));
      json(response, { results });
    });
    const prompts: string[] = [];
    const context = toolContext({
      async llm(...call) {
        prompts.push(JSON.stringify(call));
        return replies.shift() ?? expect.unreachable("One model call too many");
      },
    });
    const search = { provider: "searxng", url: site.url, deep } as const;
    const tool = toolNamed(webTools, "deep_search", { search, network: { allow: [site.host] } });
    return { site, tool, prompts, run: () => tool.run({ question: "电动车的销量、价格和出口？" }, context) };
  }

  test("reads the relevant passages, survives a closed page, and goes round again within its budget", async () => {
    const { run, site, prompts } = await researching([
      { queries: ["电动车销量", "价格"] },
      {
        findings: [finding("销量 950 万辆", "[^s1]"), finding("均价 15 万元", "s2"), finding("凭记忆", "s9")],
        missing: ["出口"],
      },
      { findings: [finding("出口 120 万辆", "s3", "s9")], missing: ["利润"] },
    ]);
    const output = await run();

    expect(output.findings).toEqual([
      finding("销量 950 万辆", "s1"),
      finding("均价 15 万元", "s2"),
      finding("出口 120 万辆", "s3"),
    ]);
    expect(output).toMatchObject({
      sources: [{ title: "/sales" }, { title: "/closed" }, { title: "/exports" }],
      missing: ["利润"],
      failures: [expect.stringContaining("403"), expect.stringContaining("A finding was left out")],
    });
    expect(prompts[1]).toMatch(/950 万辆.*均价 15 万元/);
    expect(prompts[2]).toContain("出口 120 万辆");
    expect(Math.max(...prompts.map(estimateTokens))).toBeLessThan(6000);
    expect(site.requests.filter(({ url }) => url.pathname === "/sales")).toHaveLength(1);
  });

  test("says when it searched only the start of a page", async () => {
    const { run } = await researching([{ queries: ["long"] }, { findings: [], missing: [] }]);
    expect((await run()).failures).toEqual([expect.stringContaining("Only the first 300000 characters")]);
  });

  test("reads no more pages than it may, and stops when nothing is missing", async () => {
    const replies = [{ queries: ["电动车销量"] }, { findings: [finding("销量", "s1")], missing: [] }];
    const { run, site } = await researching(replies, { pages: 1, rounds: 5 });
    await run();
    expect(site.requests.map(({ url }) => url.pathname)).toEqual(["/search", "/sales"]);
  });

  test("does not ask the model for findings when the searches are empty", async () => {
    const { run, tool } = await researching([{ queries: ["无"] }]);
    const output = await run();
    expect(output).toMatchObject({ findings: [], sources: [], message: expect.stringContaining("found nothing") });
    expect(tool.foundNothing?.(output)).toBe(true);
  });

  test("fails when the provider does, unless it has findings already", async () => {
    await expect((await researching([{ queries: ["broken"] }])).run()).rejects.toMatchObject({ code: "search_failed" });
    const { run } = await researching([
      { queries: ["出口"] },
      { findings: [finding("出口", "s2")], missing: ["broken"] },
    ]);
    expect(await run()).toMatchObject({
      findings: [{ text: "出口" }],
      failures: [expect.stringContaining("stopped early")],
    });
  });

  test("passages lose no text, and do not cut a figure in two", () => {
    const page = `${"Costs were 1,234.56 dollars in all ".repeat(200)}${"字".repeat(1000)}`;
    const texts = splitIntoPassages("s1", page).map(({ text }) => text);
    expect(texts.join("").replaceAll(" ", "")).toBe(page.replaceAll(" ", ""));
    expect(texts.join("|").match(/1,234\.56/g)).toHaveLength(200);
  });
});

test("a snippet that is cut short shows it", async () => {
  const results = [{ url: "https://example.com/", content: "x".repeat(700) }];
  const { url } = await serve((_request, response) => json(response, { results }));
  const tool = toolNamed(webTools, "web_search", { search: { provider: "searxng", url } });
  expect((await tool.run({ query: "x" }, toolContext())).results[0].snippet).toBe(`${"x".repeat(600)}…`);
});
