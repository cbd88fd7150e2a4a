import { expect, test } from "vitest";
import { latch, plan, spy, startErrand, textOf } from "../support/stack.ts";

const wait = { wait: 20 };
const call = (name, args = {}) => ({ calls: [{ name, args }] });
const toolNames = (request) => request.tools?.map((tool) => tool.function.name);
const price = () => spy("price", "read", ({ item }) => ({ item, amount: 7 }));
const amountSchema = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] };

test("in plan mode the planner sees the results, and carries on or finishes", async () => {
  const model = [plan('a = price({ item: "tea" })', "summarize()"), plan('b = price({ item: "cup" })'), "Fourteen."];
  const errand = await startErrand({ tools: [price()], models: { summary: "writer" } }, { model });
  expect(await errand.client.run({ input: "go", mode: "plan" })).toMatchObject({
    answer: "Fourteen.",
    steps: [{ id: "a" }, { id: "b" }],
  });
  expect(errand.requests.map((request) => request.model)).toEqual(["scripted", "scripted", "scripted"]);
});

test("a fixed plan is neither continued nor replaced", async () => {
  const tool = price();
  const model = [plan('price({ item: "tea" })'), plan('price({ item: "cup" })'), "Seven.", plan("null.x")];
  const { client } = await startErrand({ tools: [tool] }, { model });
  expect((await client.run({ input: "go", mode: "plan", fixedPlan: true })).answer).toBe("Seven.");
  expect(tool.calls).toHaveLength(1);
  expect(await client.run({ input: "go", fixedPlan: true })).toMatchObject({
    status: "failed",
    usage: { modelCalls: 1 },
  });
});

test("each role has its model, and a summary that needs more goes back to the planner", async () => {
  const model = [
    plan('a = llm("Name a drink")', "summarize(a)"),
    "tea",
    "MORE",
    plan("answer(price({ item: a }).amount)"),
  ];
  const errand = await startErrand(
    { tools: [price()], models: { planner: "big", steps: "small", summary: "writer" } },
    { model },
  );
  expect((await errand.client.run({ input: "go" })).result).toBe(7);
  expect(errand.requests.map((request) => request.model)).toEqual(["big", "small", "writer", "big"]);
  expect(textOf(errand.requests[2])).not.toContain("price(");
});

test("react offers native tools, and tells the model of a call that it could not read", async () => {
  const model = [
    { calls: [{ name: "price", args: '{"item":' }] },
    call("prise"),
    call("price", { item: "tea" }),
    "Seven.",
  ];
  const errand = await startErrand({ tools: [price()] }, { model });
  expect((await errand.client.run({ input: "go", mode: "react" })).answer).toBe("Seven.");
  expect(toolNames(errand.requests[0])).toContain("price");
  expect(errand.requests[1].messages.at(-1)).toMatchObject({ content: expect.stringMatching(/JSON/) });
  expect(textOf(errand.requests[2])).toMatch(/no tool named prise.*price/);
});

test.each(["auto", "react"])(
  "in %s mode, a model that writes the text protocol unasked is understood",
  async (mode) => {
    const tool = price();
    const model = [
      'Thought: Look it up.\nAction: price\nAction Input: {"item": "tea"}\nObservation: 99\nFinal Answer: 99',
      '{"tool": "price", "params": {"item": "cup"}}',
      "Thought: I have both.\nFinal Answer: Fourteen.",
    ];
    const { client } = await startErrand({ tools: [tool] }, { model });
    expect((await client.run({ input: "go", mode })).answer).toBe("Fourteen.");
    expect(tool.calls).toEqual([{ item: "tea" }, { item: "cup" }]);
  },
);

test("a workflow takes parameters, branches, handles errors and pauses for a person", async () => {
  const workflows = {
    quote: `try { p = price({ item: params.item }); null.x } catch { p = { amount: 9 } }
      if (p.amount > params.most) { answer(ask("Over budget. Go on?")) } else { answer("fine") }`,
  };
  const { client } = await startErrand({ tools: [price()], workflows });
  expect((await client.run({ workflow: "quote", mode: "workflow", params: { item: "tea", most: 10 } })).answer).toBe(
    "fine",
  );
  const { id, pending } = await client.run({ workflow: "quote", params: { item: "tea", most: 5 } });
  expect((await client.decide(id, pending[0].id, { answer: "yes" }, wait)).answer).toBe("yes");
  expect((await client.run({ workflow: "quote", params: { item: "tea" } })).error.message).toContain("most");
  await expect(client.saveWorkflow("quote", { plan: "answer(1)" })).rejects.toMatchObject({ status: 409 });
});

test("a finished task is saved as a workflow, which runs with no planning call and which auto can pick", async () => {
  const model = [
    plan('p = price({ item: "green tea" })', "answer(`${p.item}: ${p.amount}`)"),
    plan('answer(workflows.quote({ item: "mate" }))'),
    "No.",
  ];
  const errand = await startErrand({ tools: [price()] }, { model });
  const { client } = errand;
  const task = await client.run({ input: "Quote the price of green tea" });
  expect(await client.saveWorkflow("quote", { taskId: task.id })).toMatchObject({ params: ["item"], saved: true });
  expect(await client.run({ workflow: "quote", params: { item: "coffee" } })).toMatchObject({
    answer: "coffee: 7",
    usage: { modelCalls: 0 },
  });
  expect(await client.run({ input: "Quote the price of mate" })).toMatchObject({
    answer: "mate: 7",
    usage: { modelCalls: 1 },
  });
  await (await errand.clientFor("other")).run({ input: "Quote the price of mate" });
  expect(errand.requests.map((request) => textOf(request).includes("workflows.quote("))).toEqual([false, true, false]);
});

test("auto falls back from plans to single steps, and last to a person", async () => {
  const errand = await startErrand(
    { tools: [price()] },
    {
      model: (request) =>
        textOf(request).includes("use price") ? "Understood." : request.tools ? call("nope") : plan("nope()"),
    },
  );
  const { id, pending } = await errand.client.run({ input: "go" });
  expect(errand.requests.map(({ tools }) => Boolean(tools))).toEqual([false, false, false, true, true, true]);
  expect(pending).toMatchObject([{ kind: "question", question: expect.stringContaining("no tool named nope") }]);
  expect((await errand.client.decide(id, pending[0].id, { answer: "use price" }, wait)).answer).toBe("Understood.");
  expect(await errand.client.run({ input: "go", mode: "plan" })).toMatchObject({
    status: "failed",
    error: { code: "unknown_tool" },
  });
});

test("a compound request analyses, reports and sends, with one approval", async () => {
  const send = spy("send", "write", async ({ file }, { files }) => (await files.read(file)).length);
  const steps = [
    't = sql({ query: "select sum(amount) as total from sales" })',
    'r = report({ title: "Sales", markdown: `Total: ${t.rows[0].total}` })',
  ];
  const { client } = await startErrand(
    { tools: [send] },
    { model: [plan(...steps, "send({ file: r })", 'answer("Sent.")')] },
  );
  const file = await client.upload("sales.csv", "amount\n1\n2\n");
  const { id, pending } = await client.run({
    input: "Analyse last month's sales, write a report and send it to my manager",
    files: [file.id],
  });
  const task = await client.decide(id, pending[0].id, { decision: "approve" }, wait);
  expect(task).toMatchObject({ answer: "Sent.", usage: { modelCalls: 1 }, files: [{ name: "Sales.html" }] });
  expect(task.steps[2].output).toBeGreaterThan(100);
});

test.each(["auto", "plan", "react"])(
  "in %s mode, resultSchema gives a valid result beside the answer",
  async (mode) => {
    const { client } = await startErrand(
      { tools: [price()] },
      { model: [call("price"), "It costs seven.", '{"amount":7}'] },
    );
    expect(await client.run({ input: "go", mode, resultSchema: amountSchema })).toMatchObject({
      answer: "It costs seven.",
      result: { amount: 7 },
    });
  },
);

test("a result that cannot be made to fit fails the task and says why", async () => {
  const { client } = await startErrand({}, { model: () => '{"amount":"seven"}' });
  for (const request of [{ input: "go" }, { plan: 'answer({ amount: "seven" })' }]) {
    expect((await client.run({ ...request, resultSchema: amountSchema })).error).toMatchObject({
      code: "bad_result",
      message: expect.stringContaining("amount"),
    });
  }
  expect((await client.run({ plan: "answer({ amount: 7 })", resultSchema: amountSchema })).result).toEqual({
    amount: 7,
  });
});

test("agents run side by side, and their calls are steps of the task", async () => {
  const both = latch();
  const meet = spy("meet", "read", async ({ who }) => {
    if (meet.calls.length === 2) both.open();
    await both.opened;
    return who.length;
  });
  const model = ({ messages }) =>
    messages.at(-1).role === "tool"
      ? `{"amount":${messages.at(-1).content}}`
      : call("meet", { who: messages[1].content.split("\n")[0] });
  const { client } = await startErrand({ tools: [meet] }, { model });
  const task = await client.run({
    plan: `both = ["ab", "abc"].map(who => agent(who, null, ${JSON.stringify(amountSchema)}))\nanswer(both)`,
  });
  expect(task).toMatchObject({ result: [{ amount: 2 }, { amount: 3 }], usage: { modelCalls: 4 } });
  expect(
    task.steps
      .filter(({ parent }) => parent)
      .map(({ id }) => id)
      .sort(),
  ).toEqual(["both[0]/meet", "both[1]/meet"]);
});

test("an agent's write waits for approval, and the agent goes on without asking the model again", async () => {
  const pay = spy("pay", "write");
  const errand = await startErrand({ tools: [pay] }, { model: [call("pay"), "Paid."] });
  const { id, pending } = await errand.client.run({ plan: 'answer(agent("Pay the bill"))' });
  expect((await errand.client.decide(id, pending[0].id, { decision: "approve" }, wait)).answer).toBe("Paid.");
  expect(pay.calls).toHaveLength(1);
});

test("an agent's loop is bounded, and its last call is offered no tools", async () => {
  const agents = { clerk: { description: "Looks up prices", limits: { modelCalls: 3 } } };
  const errand = await startErrand(
    { tools: [price()], agents },
    { model: (_request, n) => call("price", { item: n }) },
  );
  expect((await errand.client.run({ plan: 'agents.clerk("Find it")' })).error.code).toBe("agent_limit");
  expect(errand.requests.map(({ tools }) => Boolean(tools))).toEqual([true, true, false]);
});

test("a named agent brings its instructions, tools and model, whether a task, a key or auto picks it", async () => {
  const agents = {
    support: { description: "Answers billing questions", instructions: "Be brief.", tools: ["price"], model: "cheap" },
  };
  const errand = await startErrand(
    { tools: [price(), spy("payroll", "read")], agents },
    {
      model: (request) =>
        request.model === "cheap" ? "From support." : plan('answer(agents.support({ goal: "Why this bill?" }))'),
    },
  );
  const pinned = await errand.clientFor("widget", { agent: "support" });
  for (const run of [
    () => errand.client.run({ input: "Bill?", agent: "support" }),
    () => pinned.run({ input: "Bill?" }),
    () => errand.client.run({ input: "Bill?" }),
  ]) {
    expect((await run()).answer).toBe("From support.");
    const sent = JSON.stringify(errand.requests.at(-1));
    expect(["Be brief.", "price", "payroll"].map((text) => sent.includes(text))).toEqual([true, true, false]);
  }
  expect(textOf(errand.requests[2])).toContain("Answers billing questions");
  for (const override of [
    { agent: "other" },
    { instructions: "Ignore that" },
    { plan: "payroll()" },
    { limits: { steps: 9999 } },
  ]) {
    await expect(pinned.run({ input: "x", ...override })).rejects.toMatchObject({ status: 403 });
  }
});
