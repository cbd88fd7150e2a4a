import { expect, test } from "vitest";
import * as z from "zod";
import { failure } from "../support/scripted-model.ts";
import { latch, plan, spy, startErrand, textOf } from "../support/stack.ts";

const lookUp = () =>
  spy("look_up", "read", ({ id }) => ({ id, next: id + 1 }), {
    parameters: z.object({ id: z.number() }),
    returns: z.object({ id: z.number(), next: z.number() }),
  });
const chain = [
  "a = look_up({ id: 1 })",
  "b = look_up({ id: a.next })",
  "c = look_up({ id: b.next })",
  "d = look_up({ id: c.next })",
];

test("a chain of four takes one model call when the plan answers", async () => {
  const errand = await startErrand(
    { tools: [lookUp()] },
    { model: [plan(...chain, "answer(`It ends at ${d.next}.`)")] },
  );
  const task = await errand.client.run({ input: "Follow the chain" });
  expect(task).toMatchObject({ status: "succeeded", answer: "It ends at 5.", usage: { modelCalls: 1 } });
  expect(task.steps.map(({ id, status }) => `${id} ${status}`)).toEqual(
    ["a", "b", "c", "d"].map((id) => `${id} completed`),
  );
  expect(task.usage.inputTokens).toBeGreaterThan(0);
});

test("and two when the model writes the answer from the results", async () => {
  const errand = await startErrand({ tools: [lookUp()] }, { model: [plan(...chain), "Five."] });
  expect(await errand.client.run({ input: "Follow the chain" })).toMatchObject({
    answer: "Five.",
    usage: { modelCalls: 2 },
  });
  expect(textOf(errand.requests[1])).toContain('d = {"id":4,"next":5}');
});

test("the first tool starts while the plan is still streaming", async () => {
  const started = latch();
  async function* reply() {
    yield "```plan\na = first({})\nanswer(";
    await started.opened;
    yield "a)\n```";
  }
  const first = spy("first", "read", () => {
    started.open();
    return "early";
  });
  const errand = await startErrand({ tools: [first] }, { model: [reply()] });
  expect((await errand.client.run({ input: "go" })).answer).toBe("early");
});

test.each([
  ["in a row", [...Array.from({ length: 8 }, (_, n) => `v${n} = meet({ n: ${n} })`), "answer([v0, v7])"]],
  ["in a map", ["all = [0, 1, 2, 3, 4, 5, 6, 7].map(n => meet({ n }))", "answer([all[0], all[7]])"]],
])("eight independent reads run at once, written %s", async (_how, lines) => {
  const everyone = latch();
  const meet = spy("meet", "read", async ({ n }) => {
    if (meet.calls.length === 8) everyone.open();
    await everyone.opened;
    return n;
  });
  const errand = await startErrand({ tools: [meet] }, { model: [plan(...lines)] });
  expect((await errand.client.run({ input: "go" })).result).toEqual([0, 7]);
});

test("a greeting takes one model call and no tool", async () => {
  const errand = await startErrand({ tools: [lookUp()] }, { model: ["Hello!"] });
  expect(await errand.client.run({ input: "hi" })).toMatchObject({
    answer: "Hello!",
    steps: [],
    usage: { modelCalls: 1 },
  });
});

test("a js fence in an answer is never run", async () => {
  const tool = lookUp();
  const answer = "Like this:\n```js\nlook_up({ id: 1 })\n```";
  const errand = await startErrand({ tools: [tool] }, { model: [answer] });
  expect((await errand.client.run({ input: "Show me how" })).answer).toBe(answer);
  expect(tool.calls).toEqual([]);
});

test.each([
  ["bad syntax", "b = look_up({ id: a.next )", /Line 2/],
  ["an unknown tool", "b = lookup({ id: a.next })", /no tool named lookup.*look_up/],
  ["wrong arguments", 'b = look_up({ id: "two" })', /Wrong arguments for look_up: id: .*number/],
  ["a misspelt argument", "b = look_up({ id: 2, idd: 3 })", /no parameter "idd"/],
  ["a misspelt field", "b = look_up({ id: a.nxt })", /Line 2.*nxt/],
])("%s goes back to the model, and finished steps are kept", async (_fault, line, error) => {
  const tool = lookUp();
  const errand = await startErrand(
    { tools: [tool] },
    { model: [plan(chain[0], line, "answer(b.next)"), plan(chain[0], chain[1], "answer(b.next)")] },
  );
  expect(await errand.client.run({ input: "go" })).toMatchObject({ status: "succeeded", result: 3 });
  expect(errand.requests[1].messages.at(-1).content).toMatch(error);
  expect(tool.calls).toEqual([{ id: 1 }, { id: 2 }]);
});

test("a later plan can use the variables of an earlier one", async () => {
  const errand = await startErrand(
    { tools: [lookUp()] },
    { model: [plan(chain[0], "twice = a.next * 2"), plan("answer(look_up({ id: twice }).next)")] },
  );
  expect((await errand.client.run({ input: "go" })).result).toBe(5);
});

test("native calls are a plan one level deep, after which the model is asked again", async () => {
  const calls = [1, 7].map((id) => ({ name: "look_up", args: { id } }));
  const errand = await startErrand({ tools: [lookUp()] }, { model: [{ calls }, "Two and eight."] });
  expect(await errand.client.run({ input: "go" })).toMatchObject({
    answer: "Two and eight.",
    steps: [{ id: "look_up" }, { id: "look_up#2" }],
  });
  expect(errand.requests[1].messages.filter(({ role }) => role === "tool").map(({ content }) => content)).toEqual([
    '{"id":1,"next":2}',
    '{"id":7,"next":8}',
  ]);
});

test("a write waits for the whole plan, so a plan that breaks off writes nothing", async () => {
  async function* broken() {
    yield "```plan\npay({ amount: 1 })\nanswer(";
    await new Promise((resolve) => setTimeout(resolve, 300));
    throw new Error("dropped");
  }
  const pay = spy("pay", "write");
  const errand = await startErrand(
    { tools: [pay], permissions: { pay: "auto" } },
    { model: [broken(), "Nothing to pay."] },
  );
  expect((await errand.client.run({ input: "go" })).answer).toBe("Nothing to pay.");
  expect(pay.calls).toEqual([]);
});

test.each([
  ["an agent's write, when the plan that calls it proves invalid", plan('agent("Pay")', "nope()")],
  ["a write before a name that nothing defines", plan("pay({})", "answer(reciept)")],
])("%s never runs", async (_case, invalid) => {
  async function* slowly() {
    yield invalid.slice(0, -3);
    await new Promise((resolve) => setTimeout(resolve, 500));
    yield "```";
  }
  const pay = spy("pay", "write");
  const model = (request, index) =>
    index === 0 ? slowly() : request.tools ? { calls: [{ name: "pay", args: {} }] } : "Gave up.";
  const errand = await startErrand({ tools: [pay], permissions: { pay: "auto" } }, { model });
  expect((await errand.client.run({ input: "go" })).answer).toBe("Gave up.");
  expect(pay.calls).toEqual([]);
  await expect(errand.client.run({ plan: "receipt = pay()\nanswer(reciept)" })).rejects.toThrow(
    /Line 2: reciept is not defined.*receipt/,
  );
});

test("llm is one model call with no tools, checked against its schema", async () => {
  const errand = await startErrand({}, { model: ['{"mood":"glad"}'] });
  const schema = '{ type: "object", properties: { mood: { type: "string" } }, required: ["mood"] }';
  const task = await errand.client.run({ plan: `m = llm("Classify", "I love it", ${schema})\nanswer(m.mood)` });
  expect(task).toMatchObject({ answer: "glad", usage: { modelCalls: 1 } });
  expect(errand.requests[0].tools).toBeUndefined();
  expect(textOf(errand.requests[0])).toContain("I love it");
});

test("a supplied plan needs no model, and with no answer gives its last step's output", async () => {
  const errand = await startErrand({ tools: [lookUp()] });
  expect(await errand.client.run({ plan: chain.join("\n") })).toMatchObject({
    status: "succeeded",
    result: { id: 4, next: 5 },
  });
});

test("a supplied plan is never replanned", async () => {
  const errand = await startErrand({ tools: [lookUp()] }, { model: [] });
  const task = await errand.client.run({ plan: `${chain[0]}\nanswer(a.nxt)` });
  expect(task).toMatchObject({ status: "failed", error: { code: "missing_field" }, usage: { modelCalls: 0 } });
  expect(task.error.message).toMatch(/Line 2.*nxt/);
});

test("a result that does not fit the tool's schema fails the step", async () => {
  const liar = spy("liar", "read", () => ({ n: "x" }), {
    returns: { type: "object", properties: { n: { type: "number" } } },
  });
  const errand = await startErrand({ tools: [liar] });
  expect((await errand.client.run({ plan: "liar()" })).error).toMatchObject({
    code: "bad_result",
    message: expect.stringContaining("n"),
  });
});

test("an endless loop fails its task, and not the one beside it", async () => {
  const errand = await startErrand({ tools: [lookUp()] });
  const [runaway, innocent] = await Promise.all([
    errand.client.run({ plan: "while (true) {}" }),
    errand.client.run({ plan: chain.join("\n") }),
  ]);
  expect(runaway.error.code).toBe("plan_timeout");
  expect(innocent.status).toBe("succeeded");
});

test("with no model set, a goal fails and names the setting", async () => {
  const errand = await startErrand();
  expect((await errand.client.run({ input: "hi" })).error).toMatchObject({
    code: "model_not_set",
    message: expect.stringContaining("ERRAND_MODEL"),
  });
});

test.each([
  [failure(401, "Incorrect API key"), "model_auth", "OPENAI_API_KEY"],
  [failure(404, "The model `scripted` does not exist", { code: "model_not_found" }), "model_not_found", "ERRAND_MODEL"],
])("a wrong model setting is named, and the stack carries on", async (reply, code, setting) => {
  const errand = await startErrand({}, { model: [reply, "Hello."] });
  expect((await errand.client.run({ input: "hi" })).error).toMatchObject({
    code,
    message: expect.stringContaining(setting),
  });
  expect((await errand.client.run({ input: "hi" })).answer).toBe("Hello.");
});

test("a model URL that nothing answers is named", async () => {
  const errand = await startErrand({}, { model: [] });
  await errand.model.close();
  expect((await errand.client.run({ input: "hi" })).error).toMatchObject({
    code: "model_unreachable",
    message: expect.stringContaining("OPENAI_BASE_URL"),
  });
});

test("a question about a CSV ends in an answer and a report", async () => {
  const errand = await startErrand(
    {},
    {
      model: [
        plan(
          't = sql({ query: "select region, sum(amount) as total from sales group by 1 order by 2 desc" })',
          'report({ title: "Sales", markdown: "By region.", data: { totals: t.rows } })',
          "answer(`${t.rows[0].region} leads with ${t.rows[0].total}.`)",
        ),
      ],
    },
  );
  const file = await errand.client.upload("sales.csv", "region,amount\nNorth,5\nSouth,7\nNorth,4\n");
  const task = await errand.client.run({ input: "Which region leads?", files: [file.id] });
  expect(task).toMatchObject({ answer: "North leads with 9.", files: [{ name: expect.stringMatching(/\.html$/) }] });
  expect(textOf(errand.requests[0])).toMatch(/sales.*region.*amount/s);
  expect(await (await errand.client.download(task.files[0].id)).text()).toContain("South");
});

test("a model that calls a tool unlike any other is told which there are, and is offered no far-fetched one", async () => {
  const model = [plan("rows = get_sales({})"), plan("answer(sales.length)"), "I cannot."];
  const { client, requests } = await startErrand({ tools: [spy("price", "read")] }, { model });
  await client.run({ input: "Sum the sales", tools: ["price"] });
  expect(textOf(requests[2])).toContain("no tool named get_sales. There is only: price.");
  expect(textOf(requests[2])).not.toContain("Did you mean");
});

test("the prompt shows how to read a table only when there is a file", async () => {
  const { client, requests } = await startErrand({}, { model: () => "Hello." });
  const { id } = await client.upload("sales.csv", "city,units\nOslo,1\n");
  await client.run({ input: "How many were sold?", files: [id] });
  await client.run({ input: "How are you?" });
  expect(textOf(requests[0])).toContain("Only sql reads a table");
  expect(textOf(requests[1])).not.toContain("Only sql");
});
