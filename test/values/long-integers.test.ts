import { fileURLToPath } from "node:url";
import { afterEach, describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { errandIn, folderWith, pointedAt } from "../cli/harness.ts";
import { httpServer, text, toolNamed } from "../mcp/http-server.ts";
import { plan, spy, startErrand } from "../support/stack.ts";
import { busEvent, deliver, QUEUE, sqsRecord } from "../triggers/events.ts";
import { serve } from "../web/servers.ts";

const ID = "1844674407370955161";
const NEXT = "1844674407370955162";
const ROUNDED = Number(ID);
const permissions = { "*": "auto" };
const integer = { type: "integer" };
const string = { type: "string" };
const object = (properties, more = {}) => ({ type: "object", properties, ...more });

afterEach(() => vi.unstubAllEnvs());

async function post(errand, body, path = "/v1/tasks") {
  return (await errand.fetch(`${path}?wait=20`, { method: "POST", body })).json();
}

/** A server whose one tool takes `{ id }` as an integer, unless told otherwise. */
async function withServer({ schema = object({ id: integer }), call = undefined, config = {}, model = undefined } = {}) {
  const list = () => ({ tools: [toolNamed("work", { inputSchema: schema })] });
  const server = await httpServer("new", { list, call });
  const errand = await startErrand({ mcpServers: { s: { url: server.url } }, permissions, ...config }, { model });
  const calls = () => server.received.filter(({ method }) => method === "tools/call");
  return {
    errand,
    calls,
    sent: () => calls().map(({ body }) => /"arguments":(\{.*?\})(,"_meta"|\},"jsonrpc")/.exec(body)[1]),
  };
}

describe("to a server", () => {
  const tagged = (kind, a, b) => object({ kind: { const: kind }, a, b });
  const schema = object(
    {
      plain: { type: "integer", maximum: 2 ** 63 },
      text: string,
      ratio: { type: "number" },
      list: { type: "array", items: { $ref: "#/$defs/id" }, uniqueItems: true },
      nullable: { type: ["integer", "null"] },
      optional: { anyOf: [{ type: "null" }, { allOf: [{ $ref: "#/$defs/id" }] }] },
      either: { oneOf: [integer, string] },
      union: { oneOf: [tagged("x", integer, string), tagged("y", string, integer)] },
      map: { type: "object", additionalProperties: integer },
      free: {},
    },
    { $defs: { id: integer } },
  );
  const wire = `{"plain":${ID},"text":"${ID}","ratio":-${ID},"list":[${ID},${NEXT},7],"nullable":${ID},"optional":${ID},"either":"${ID}","union":{"kind":"y","a":"${ID}","b":${ID}},"map":{"a/b":${ID}},"free":"${ID}"}`;
  const request = (tool) => `{"plan":"answer(${tool}(params))","params":${wire.replaceAll(`"${ID}"`, ID)}}`;

  test("over HTTP, each id in params goes as the type that its schema asks for", async () => {
    const { errand, sent } = await withServer({ schema });
    expect((await post(errand, request("s.work"))).error).toBeUndefined();
    expect(sent()).toEqual([wire]);
  });

  test("and over stdio, where a bare id comes back exact", async () => {
    const int64 = JSON.stringify(schema).replace(String(2 ** 63), "9223372036854775807");
    const args = [fileURLToPath(new URL("echo-server.mjs", import.meta.url)), int64];
    const errand = await startErrand({ mcpServers: { s: { command: process.execPath, args } }, permissions });
    expect((await post(errand, request("s.work"))).result).toEqual({ id: ID, line: expect.stringContaining(wire) });
    const past = await post(errand, '{"plan":"s.work(params)","params":{"plain":9223372036854775808}}');
    expect(past.error.message).toContain("plain: must be <= 9223372036854775807");
  });

  test("and to a Lambda function, whose result fits `returns`", async () => {
    const mock = await serve((_request, response) => response.end(`{"id":${ID}}`));
    vi.stubEnv("AWS_ENDPOINT_URL_LAMBDA", mock.url);
    const functionArn = "arn:aws:lambda:eu-west-3:123456789012:function:work";
    const lambdas = [
      { name: "work", description: "", functionArn, parameters: schema, returns: object({ id: integer }) },
    ];
    const errand = await startErrand({ lambdas, permissions });
    expect((await post(errand, request("work"))).result).toEqual({ id: ID });
    expect(mock.requests.map(({ body }) => body)).toEqual([wire]);
  });

  test("other text is no integer, and an id that is copied to a header is exact there", async () => {
    const { errand, calls } = await withServer({
      schema: object({ id: { ...integer, "x-mcp-header": "Id" }, count: integer }),
    });
    const refused = await errand.client.run({ plan: `s.work({ id: "${ID}", count: "7" })` });
    expect(refused.error.message).toContain("s.work: count: must be integer.");
    await errand.client.run({ plan: "s.work(params)", params: { id: BigInt(ID) } });
    expect(calls()).toMatchObject([{ headers: { "mcp-param-id": ID }, body: expect.stringContaining(`"id":${ID}`) }]);
  });
});

describe("from", () => {
  const structured = `{"resultType":"complete","content":[],"structuredContent":{"id":${ID}}}`;
  const raw = (type, wrap) => (request, response) => {
    const message = `{"jsonrpc":"2.0","id":${JSON.stringify(request.id)},"result":${structured}}`;
    response.writeHead(200, { "content-type": type }).end(wrap(message));
  };
  test.each([
    ["structured content in JSON", raw("application/json", (message) => message)],
    ["structured content in events", raw("text/event-stream", (message) => `data: ${message}\r\n\r\n`)],
    ["text", () => text(`{"id": ${ID}}`)],
  ])("an MCP result's %s", async (_name, call) => {
    const { errand, sent } = await withServer({ call });
    await errand.client.run({ plan: "const found = s.work({})\ns.work({ id: found.id })" });
    expect(sent()).toEqual(["{}", `{"id":${ID}}`]);
  });

  const asObject = `{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[{"id":"a","function":{"name":"s.work","arguments":{"id":${ID}}}}]}}]}`;
  test.each([
    ["native arguments", { calls: [{ name: "s.work", args: `{"id": ${ID}}` }] }],
    ["arguments sent as an object", { status: 200, body: asObject, headers: { "content-type": "application/json" } }],
    ["the text protocol", `Thought: Go.\nAction: s.work\nAction Input: {id: ${ID},}`],
  ])("a model's %s", async (_name, reply) => {
    const { errand, sent } = await withServer({ model: [reply, "Done."] });
    await errand.client.run({ input: "Work on it", mode: "react" });
    expect(sent()).toEqual([`{"id":${ID}}`]);
  });

  test("llm(), and into a resultSchema", async () => {
    const { errand, sent } = await withServer({ model: [`{"id": ${ID}}`] });
    const schema = object({ id: integer });
    const task = await errand.client.run({
      plan: `const found = llm("Which?", null, ${JSON.stringify(schema)})\ns.work(found)\nanswer(found)`,
      resultSchema: schema,
    });
    expect([task.result, sent()]).toEqual([{ id: ID }, [`{"id":${ID}}`]]);
  });

  test("the command line", async () => {
    const { errand, sent } = await withServer();
    const run = errandIn(
      await folderWith({ "plan.js": "s.work(params.one)\ns.work({ id: params.two })" }),
      pointedAt(errand),
    );
    const { stderr } = await run("run", "--plan", "plan.js", "--param", `one={"id": ${ID}}`, "--param", `two=${NEXT}`);
    expect(sent(), stderr).toEqual([`{"id":${ID}}`, `{"id":${NEXT}}`]);
  });

  test("the output that a person gives for an unknown outcome", async () => {
    const call = ({ params }, response) => (params.arguments.id ? text("done") : void response.destroy());
    const { errand, sent } = await withServer({ call });
    const { id, pending } = await errand.client.run({ plan: "const made = s.work({})\ns.work({ id: made.id })" });
    await post(errand, `{"decision":"done","output":{"id":${ID}}}`, `/v1/tasks/${id}/pending/${pending[0].id}`);
    expect(sent()).toEqual(["{}", `{"id":${ID}}`]);
  });

  test("a queue's message", async () => {
    const triggers = [{ name: "queue", sqs: QUEUE, workflow: "pass", user: "ops" }];
    const { errand, sent } = await withServer({ config: { triggers, workflows: { pass: "s.work(params.event)" } } });
    await deliver(errand, { Records: [sqsRecord("m1", `{"id":${ID}}`)] });
    expect(sent()).toEqual([`{"id":${ID}}`]);
  });

  test("a request's context, and a BigInt that a tool returns", async () => {
    const returns = z.object({ id: z.int(), count: z.bigint() });
    const find = spy("find", "read", (_args, { context }) => ({ id: BigInt(context.id), count: 2n }), { returns });
    const { errand, sent } = await withServer({ config: { tools: [find] } });
    await post(errand, `{"plan":"s.work(find())","context":{"id":${ID}}}`);
    expect(sent()).toEqual([`{"id":${ID},"count":2}`]);
  });
});

describe("to a user's tool", () => {
  async function callWith(schema, id) {
    const tool = spy("work", "write", undefined, { parameters: z.object({ id: schema }) });
    const errand = await startErrand({ tools: [tool], permissions });
    const { error } = await post(errand, `{"plan":"work(params)","params":{"id":${id}}}`);
    return { error, got: tool.calls.map((args) => args.id) };
  }

  test.each([
    ["z.bigint()", z.bigint(), ID, BigInt(ID)],
    ["z.bigint(), when small", z.bigint(), "7", 7n],
    ["a list of numbers or BigInts", z.array(z.union([z.number(), z.int64()])), `[7,${ID}]`, [7, BigInt(ID)]],
    ["z.string()", z.string(), ID, ID],
    ["z.number(), when it loses nothing", z.number(), "2500000000000000000", 2.5e18],
    ["z.number(), for a large measure", z.number(), "6.02e23", 6.02e23],
  ])("%s gets it exact", async (_name, schema, id, expected) => {
    expect(await callWith(schema, id)).toEqual({ got: [expected] });
  });

  test.each([
    ["z.number()", z.number()],
    ["z.int()", z.int().nullable()],
    ["z.coerce.number()", z.coerce.number()],
    ["a transform", z.string().transform(Number)],
  ])("%s is refused, with the remedy", async (_name, schema) => {
    const { error, got } = await callWith(schema, ID);
    expect([error.message, got]).toEqual([expect.stringMatching(`${ID} is past 2.*z.bigint`), []]);
  });
});

describe("a number that was rounded before Errand saw it", () => {
  const tools = [
    spy("find", "read", () => ({ id: ROUNDED })),
    spy("twice", "read", () => ({ id: ROUNDED, id_str: String(ROUNDED) })),
  ];
  const triggers = [{ name: "order", event: { source: ["shop"] }, workflow: "pass", user: "ops" }];
  const config = { tools, triggers, workflows: { pass: "s.work(params.event)" } };

  test("is refused by a write, from a tool, the typed client or an event", async () => {
    const { errand, sent } = await withServer({ config });
    const tasks = [
      await errand.client.run({ plan: "s.work(find())" }),
      await errand.client.run({ plan: "s.work(params)", params: { id: ROUNDED } }),
      (await deliver(errand, { trigger: "order", event: busEvent({ id: ROUNDED }) })).task,
    ];
    for (const { error } of tasks) expect(error.message).toContain("may have been rounded");
    expect(sent()).toEqual([]);
  });

  test("asks a person once it has been written out as digits, unless its source gave those too", async () => {
    const model = [plan("found = find()"), { calls: [{ name: "s.work", args: `{"id": ${ROUNDED}}` }] }];
    const { errand, sent } = await withServer({ config, model });
    for (const request of [{ plan: "s.work({ id: String(find().id) })" }, { input: "Find it and work on it" }]) {
      expect((await errand.client.run(request)).pending).toMatchObject([
        { why: expect.stringContaining("may be wrong") },
      ]);
    }
    await errand.client.run({ plan: "s.work({ id: twice().id_str })" });
    expect(sent()).toEqual([`{"id":${ROUNDED}}`]);
  });
});
