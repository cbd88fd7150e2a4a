import { describe, expect, test } from "vitest";
import { connectTo } from "../mcp/harness.ts";
import { httpServer, text, toolNamed } from "../mcp/http-server.ts";
import { startErrand } from "../support/stack.ts";

const permissions = { "*": "auto" };
const object = (properties, more = {}) => ({ type: "object", properties, ...more });

async function start(era, tools, call, model = undefined) {
  const server = await httpServer(era, { list: () => ({ tools }), call });
  return { server, errand: await startErrand({ mcpServers: { s: { url: server.url } }, permissions }, { model }) };
}

describe("text beside structured content", () => {
  const outputSchema = object({ total: { type: "integer" } }, { additionalProperties: false });
  const said = text("Only the first page.");

  test("is a field that a plan can read, though the output schema allows no more", async () => {
    const call = () => ({
      content: [...text('{ "total": 3 }').content, ...said.content],
      structuredContent: { total: 3 },
    });
    const { errand } = await start("old", [toolNamed("work", { outputSchema })], call);
    const task = await errand.client.run({ plan: "const r = s.work()\nanswer([r.total, r.text])" });
    expect(task.error ?? task.result).toEqual([3, "Only the first page."]);
  });

  test.each([
    ["takes another name when `text` is taken", said, { text: "a" }, { text: "a", _text: "Only the first page." }],
    ["is left out when it repeats the one field", text("7"), { result: 7 }, { result: 7 }],
    [
      "is left out when it repeats each item",
      { content: [...text("a").content, ...text("b").content] },
      { result: ["a", "b"] },
      { result: ["a", "b"] },
    ],
    ["is the result when that content is null", text('{"a":1}'), null, { a: 1 }],
  ])("%s", async (_name, content, structuredContent, expected) => {
    const { errand } = await start("old", [toolNamed("work")], () => ({ ...content, structuredContent }));
    expect((await errand.client.run({ plan: "answer(s.work())" })).result).toEqual(expected);
  });

  test("is a note beside a list", async () => {
    const { errand } = await start("new", [toolNamed("work")], () => ({ ...said, structuredContent: [1, 2] }));
    const task = await errand.client.run({ plan: "answer(s.work())" });
    expect(task).toMatchObject({ result: [1, 2], notes: ["s.work also said: Only the first page."] });
  });

  test.each([[{ structuredContent: { total: "3" } }], [{}]])(
    "a write whose result is %j ran once, and is a bad result",
    async (more) => {
      const { errand, server } = await start("old", [toolNamed("work", { outputSchema })], () => ({
        ...said,
        ...more,
      }));
      const { steps } = await errand.client.run({ plan: "answer(s.work())" });
      expect(steps[0].error).toMatchObject({
        code: "bad_result",
        message: expect.stringContaining("Only the first page."),
      });
      expect(server.count("tools/call")).toBe(1);
    },
  );
});

test.each([403, 404, 429, 503])("HTTP %i is the error's status", async (status) => {
  const { url } = await httpServer("new", { call: (_request, response) => void response.writeHead(status).end() });
  await expect(connectTo({ s: { url } }).call("s.work")).rejects.toMatchObject({ status });
});

const ODD_PROPERTIES = [
  { type: "string", pattern: "(?P<name>x)" },
  { type: "string", pattern: "\\Ax\\Z" },
  { $ref: "#/$defs/missing" },
  { $ref: "other.json#/a" },
  { $ref: "#/properties/odd" },
  { $ref: 5 },
  { oneOf: [{ $ref: "#/nowhere" }, { type: "string" }] },
  { not: { pattern: "(" } },
  { type: "uuid" },
  { type: "str" },
  { type: [] },
  { type: { type: "string" } },
  { type: "string", required: true, minLength: "1", enum: [], format: 3, description: { en: "x" } },
  { minimum: 0, exclusiveMinimum: true, nullable: true },
  { items: null, properties: [], anyOf: {}, multipleOf: 0 },
  { patternProperties: { "(": {} }, additionalProperties: false },
  { $id: "#a b", $anchor: "1", $async: true, $dynamicRef: "x" },
  { type: "string", "x-mcp-header": "not a name" },
  true,
  null,
  "string",
  [1],
];
const ODD_SCHEMAS = [
  undefined,
  null,
  true,
  {},
  "object",
  { properties: null, required: "id" },
  { type: ["object", "null"] },
  { $ref: "#/definitions/a", definitions: { a: { type: "object" } } },
  { $schema: "http://json-schema.org/draft-03/schema#", type: "object", id: "a" },
  { $schema: "https://json-schema.org/draft/2019-09/schema", type: "object" },
  Array.from({ length: 100 }).reduce((inner) => object({ deep: inner }), {}),
];

describe.each(["old", "new"])("odd schemas, in the %s protocol", (era) => {
  const withOdd = ODD_PROPERTIES.map((odd) => object({ id: { type: "integer" }, odd }, { required: ["id"] }));
  const tools = [...withOdd, ...ODD_SCHEMAS].map((schema, index) =>
    toolNamed(`t${index}`, { inputSchema: schema, outputSchema: schema, description: null, annotations: 1 }),
  );
  const echo = ({ params }) => ({ content: [], structuredContent: params.arguments });

  test("every tool is listed and can be called, and its sound properties are still checked", async () => {
    const { errand, server } = await start(era, [...tools, { description: "No name." }, null], echo);
    for (const [index, { name, inputSchema }] of tools.entries()) {
      const task = await errand.client.run({ plan: `answer(s.${name}({ id: 1, odd: "x" }))` });
      expect(task.error ?? task.result, JSON.stringify(inputSchema)).toEqual({ id: 1, odd: "x" });
      expect(task.notes).toEqual([expect.stringContaining("a tool with no name")]);
      if (index >= withOdd.length) continue;
      const refused = await errand.client.run({ plan: `s.${name}({ id: "one" })` });
      expect(refused.error.message).toMatch(/id: must be integer. Call it as s.t\d+\(\{id: int, odd\?/);
    }
    expect(server.count("tools/call")).toBe(tools.length);
  });

  test("a model is given only standard definitions", async () => {
    const { errand } = await start(era, tools, echo, () => "Nothing to do.");
    for (const { name } of tools) await errand.client.run({ input: `s.${name}`, tools: [`s.${name}`], mode: "react" });
    const definitions = errand.requests
      .flatMap((request) => request.tools)
      .filter((tool) => tool.function.name.startsWith("s_t"));
    expect(definitions).toHaveLength(tools.length);
    const types = JSON.stringify(definitions).match(/"type":[^,}]*/g);
    expect(new Set(types)).toEqual(
      new Set(["function", "object", "integer", "string"].map((type) => `"type":"${type}"`)),
    );
  });
});
