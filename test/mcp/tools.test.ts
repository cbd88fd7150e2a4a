import { describe, expect, test } from "vitest";
import { mcpServerSchema } from "../../shared/config/mcp.ts";
import { connectTo, specNamed } from "./harness.ts";
import { httpServer, text, toolNamed } from "./http-server.ts";

describe("names and effects", () => {
  test("only the config makes a tool a read or idempotent", async () => {
    const annotations = { readOnlyHint: true, idempotentHint: true, destructiveHint: false };
    const names = ["wipe", "get_a", "get_b/c.d", "put"];
    const { url } = await httpServer("new", {
      list: () => ({ tools: names.map((name) => toolNamed(name, { annotations })) }),
    });
    const mcp = connectTo({ s: { url, readOnly: ["get_*", "!put"], idempotent: ["put"], timeoutMs: 5000 } });
    const { tools } = await mcp.list();
    expect(tools.map(({ effect }) => effect)).toEqual(["write", "read", "read", "write"]);
    expect(tools.map((spec) => mcp.toolFor(spec).idempotent)).toEqual([false, false, false, true]);
    expect(mcp.toolFor({ ...specNamed("s.wipe"), effect: "read" })).toMatchObject({ effect: "write", timeoutMs: 5000 });
  });

  test("long and dotted names reach the right server unchanged", async () => {
    const long = `x.${"y".repeat(126)}`;
    const list = () => ({ tools: [toolNamed(long), toolNamed("b.c")] });
    const [a, ab] = await Promise.all([httpServer("new", { list }), httpServer("new", { list })]);
    const mcp = connectTo({ a: { url: a.url }, "a.b": { url: ab.url } });
    const { tools, problems } = await mcp.list();
    expect(tools.map(({ name }) => name)).toEqual([`a.${long}`, `a.b.${long}`, "a.b.b.c"]);
    expect(problems).toEqual([expect.stringContaining("a.b.c is left out")]);
    await mcp.call(`a.b.${long}`);
    expect([a.count("tools/call"), ab.received.at(-1)?.params?.name]).toEqual([0, long]);
    expect(() => mcp.toolFor(specNamed("gone.work"))).toThrow("No server in mcpServers");
  });
});

describe("results", () => {
  async function callGiving(result: object, spec = specNamed("s.work")) {
    const mcp = connectTo({ s: { url: (await httpServer("new", { call: () => result })).url } });
    return { output: await mcp.call(spec), written: mcp.written };
  }

  test.each([
    ["JSON text", text(' {"a": [1]} '), { a: [1] }],
    ["text that only starts as JSON", text('{"a": 1} and more'), '{"a": 1} and more'],
    ["a number", text("42"), 42],
    ["an id too long for a number", text("12345678901234567890"), "12345678901234567890"],
    [
      "one JSON block for each item",
      { content: [...text('{"a":1}').content, ...text('{"a":2}').content] },
      [{ a: 1 }, { a: 2 }],
    ],
    ["structured content that its text repeats", { ...text("[1, 2, 3]"), structuredContent: [1, 2, 3] }, [1, 2, 3]],
    ["structured content that is falsy", { content: [], structuredContent: 0 }, 0],
    ["no content", { content: [] }, ""],
  ])("reads %s", async (_name, result, expected) => {
    expect((await callGiving(result)).output).toEqual(expected);
  });

  test("refuses structured content that breaks the tool's output schema", async () => {
    const spec = { ...specNamed("s.work"), returns: { type: "object", required: ["total"] } };
    await expect(callGiving({ content: [], structuredContent: {} }, spec)).rejects.toThrow(/output schema.*total/);
  });

  test("gives each binary a plain file name of its own", async () => {
    const blob = (uri: string, content: string) => ({ type: "resource", resource: { uri, blob: btoa(content) } });
    const audio = { type: "audio", mimeType: "audio/wav", data: btoa("c") };
    const { written } = await callGiving({
      content: [blob("file:///a/q1 sales.xlsx", "a"), blob("file:///b/q1 sales.xlsx", "b"), audio],
    });
    expect([...written].map(([name, bytes]) => `${name.replace(/-\w{8}\./, ".")} ${bytes}`)).toEqual([
      "q1-sales.xlsx a",
      "q1-sales.xlsx b",
      "s-work.wav c",
    ]);
  });
});

describe("the config", () => {
  test.each([
    { command: "node", args: ["server.js"], env: { A: "a", B: { secret: "B" } }, cwd: ".", readOnly: ["get_*"] },
    { url: "https://example.com/mcp", headers: { "X-Key": { secret: "K" } }, token: "t", timeoutMs: 1000 },
  ])("takes %j", (server) => {
    expect(mcpServerSchema.parse(server)).toEqual(server);
  });

  test.each([
    {},
    { command: "node", url: "https://example.com" },
    { command: "node", readonly: [] },
    { url: "ftp://example.com" },
  ])("refuses %j", (server) => {
    expect(mcpServerSchema.safeParse(server).success).toBe(false);
  });
});
