import { expect, test } from "vitest";
import * as z from "zod";
import { plan, spy, startErrand, textOf } from "../support/stack.ts";

const auto = { "*": "auto" };
const wait = { wait: 20 };
const thrown = (message, facts = {}) => Promise.reject(Object.assign(new Error(message), facts));
const thrice = (body) => `for (let i = 0; i < 3; i++) { try { ${body}; break } catch {} }\nanswer("done")`;

test("a plan cannot catch a missing field, so it does not charge again", async () => {
  const charge = spy("charge", "write");
  const { client } = await startErrand({ tools: [charge], permissions: auto });
  const task = await client.run({ plan: thrice("const w = `${charge({ amount: 50 }).warning}`") });
  expect(task).toMatchObject({ status: "failed", error: { code: "missing_field" } });
  await client.run({ plan: thrice("const w = charge({ amount: 50 }).warning") });
  expect(charge.calls).toHaveLength(2);
});

test.each([
  ["directly", "charge({ amount: 50 })"],
  ["in a workflow", "workflows.pay({})"],
])("a write whose result fails `returns` stops a plan that makes it %s", async (_how, call) => {
  const charge = spy("charge", "write", () => ({ id: 7 }), { returns: z.object({ id: z.string() }) });
  const { client } = await startErrand({
    tools: [charge],
    permissions: auto,
    workflows: { pay: "answer(charge({ amount: 50 }))" },
  });
  const task = await client.run({ plan: thrice(call) });
  expect(task).toMatchObject({
    status: "failed",
    error: { code: "bad_result", message: expect.stringMatching(/write was made/) },
  });
  expect(charge.calls).toHaveLength(1);
});

test("wrong arguments stop a plan, where catching them would pass for a look-up that found nothing", async () => {
  const find = spy("find", "read", () => "found", { parameters: z.object({ id: z.number() }) });
  const { client } = await startErrand({ tools: [find] });
  const task = await client.run({ plan: 'try { answer(find({ di: 1 })) } catch { answer("No such order.") }' });
  expect(task).toMatchObject({ status: "failed", error: { code: "bad_arguments" } });
});

test("a caught error has what the tool's error held", async () => {
  const find = spy("find", "read", () =>
    thrown("gone", { status: 404, name: "HttpError", body: { hint: "archived" } }),
  );
  const { client } = await startErrand({ tools: [find] });
  const task = await client.run({ plan: "try { find() } catch (e) { answer([e.status, e.name, e.body.hint]) }" });
  expect(task.result).toEqual([404, "HttpError", "archived"]);
});

test("after an unknown outcome is reported as an error, the same write asks", async () => {
  const charge = spy("charge", "write", () => thrown("bad gateway", { status: 502 }));
  const { client } = await startErrand({ tools: [charge], permissions: auto });
  const { id, pending } = await client.run({ plan: thrice("charge({ amount: 50 })") });
  const next = await client.decide(id, pending[0].id, { decision: "deny" }, wait);
  expect(next.pending).toMatchObject([{ kind: "approval", why: expect.stringContaining("may already have been") }]);
  expect(charge.calls).toHaveLength(1);
});

test("a workflow that wrote and then threw does not write again unasked", async () => {
  const charge = spy("charge", "write");
  const workflows = { pay: 'charge({ amount: 50 })\nthrow new Error("no receipt")' };
  const { client } = await startErrand({ tools: [charge], permissions: auto, workflows });
  const task = await client.run({ plan: thrice("workflows.pay({})") });
  expect(task.pending).toMatchObject([{ tool: "charge", why: expect.stringContaining("already made") }]);
  expect(charge.calls).toHaveLength(1);
});

test("a plan may try again a write that certainly failed", async () => {
  const charge = spy("charge", "write", () => (charge.calls.length < 3 ? thrown("declined") : "ok"));
  const errand = await startErrand({ tools: [charge], permissions: auto }, { model: [plan(thrice("charge({})"))] });
  expect(await errand.client.run({ input: "Pay" })).toMatchObject({ status: "succeeded", notes: [] });
  expect(charge.calls).toHaveLength(3);
});

function shop() {
  const state = { isDown: true };
  const refund = spy("refund", "write", ({ order }) =>
    order === 3 && state.isDown ? thrown("The bank is closed") : { receipt: `R${order}` },
  );
  return { state, refund, paid: () => refund.calls.map(({ order }) => order) };
}
const refunds = (...orders) => `for (const order of [${orders}]) refund({ order })\nanswer("Refunded.")`;

test("a follow-up sees what a failed turn did, and asks before it repeats a write", async () => {
  const { state, refund, paid } = shop();
  const errand = await startErrand(
    { tools: [refund], permissions: auto },
    { model: [plan(refunds(1, 2, 3, 4)), "Order 3 failed.", plan(refunds(3, 4, 1))] },
  );
  const first = await errand.client.run({ input: "Refund orders 1 to 4" });
  expect(first).toMatchObject({ status: "failed", error: { code: "incomplete" } });
  state.isDown = false;
  const second = await errand.client.run({ input: "Try again", conversationId: first.conversationId });
  const told = textOf(errand.requests[2]);
  expect(told).toContain('refund({"order":2}) gave {"receipt":"R2"}');
  expect(told).toContain('refund({"order":3}) failed: The bank is closed');
  expect(second.pending).toMatchObject([{ args: { order: 1 }, why: expect.stringContaining(first.id) }]);
  expect(paid()).toEqual([1, 2, 3, 3, 4]);
});

test("a write of a cancelled or waiting turn asks, and one of a turn that succeeded does not", async () => {
  const { refund, paid } = shop();
  const { client } = await startErrand({ tools: [refund], permissions: auto });
  const run = (text) => client.run({ plan: text, conversationId: "c" });
  await run("refund({ order: 1 })");
  const waiting = await run('refund({ order: 1 })\nrefund({ order: 2 })\nask("More?")');
  expect((await run("refund({ order: 2 })")).pending).toMatchObject([{ why: expect.stringContaining("not ended") }]);
  await client.cancel(waiting.id, wait);
  expect((await run("refund({ order: 2 })")).pending).toMatchObject([{ why: expect.stringContaining("cancelled") }]);
  expect(paid()).toEqual([1, 1, 2]);
});

test("a retry asks before a write that a follow-up has made meanwhile", async () => {
  const { state, refund, paid } = shop();
  const { client } = await startErrand({ tools: [refund], permissions: auto });
  const first = await client.run({ plan: refunds(1, 2, 3, 4) });
  state.isDown = false;
  await client.run({ plan: refunds(3, 4), conversationId: first.conversationId });
  expect((await client.retry(first.id, wait)).pending).toMatchObject([
    { args: { order: 3 }, why: expect.stringMatching(/already made/) },
  ]);
  expect(paid()).toEqual([1, 2, 3, 3, 4]);
});

function bank() {
  let balance = 100;
  return [
    spy("balance", "read", () => ({ balance })),
    spy("withdraw", "write", ({ amount }) => {
      balance -= amount;
      return { ok: true };
    }),
    spy("mail", "write"),
  ];
}
const READ = "b = balance({})";
const WITHDRAW = "withdraw({ amount: b.balance * 0.3 })";

test.each([
  ["only reads", [READ, "answer(b.balance)"], 70, []],
  ["names the write, then reads", ["withdraw({ amount: 30 })", READ, "answer(b.balance)"], 70, []],
  ["is the same plan mended", [READ, WITHDRAW, "answer([b.balance, balance({}).balance])"], [100, 70], []],
  ["passes the write by", [READ, `if (b.balance > 500) ${WITHDRAW}`, "answer(b.balance)"], 70, []],
  ["mails what it reads", [READ, "mail({ left: b.balance })", "answer(b.balance)"], 70, [{ left: 70 }]],
])("a replan that %s sees the balance as it stands at that line", async (_how, lines, result, mails) => {
  const tools = bank();
  const model = [plan(READ, WITHDRAW, 'throw new Error("oops")'), plan(...lines)];
  const { client } = await startErrand({ tools, permissions: auto }, { model });
  expect(await client.run({ input: "Take out 30%" })).toMatchObject({ status: "succeeded", result });
  expect([tools[1].calls, tools[2].calls]).toEqual([[{ amount: 30 }], mails]);
});

test("a new write that may rest on a read from before a write asks", async () => {
  const tools = bank();
  const model = [plan(READ, WITHDRAW, 'throw new Error("oops")'), plan(READ, "mail({ left: b.balance })", WITHDRAW)];
  const { client } = await startErrand({ tools, permissions: auto }, { model });
  expect((await client.run({ input: "go" })).pending).toMatchObject([
    { tool: "mail", why: expect.stringMatching(/read before/) },
  ]);
});

test("a replan does not ask the user again, nor run again a workflow that wrote", async () => {
  const tools = bank();
  const lines = ['n = Number(ask("How much?"))', "workflows.take({ n })", "mail({ n })"];
  const { client } = await startErrand(
    { tools, permissions: auto, workflows: { take: "answer(withdraw({ amount: params.n }))" } },
    { model: [plan(...lines, 'throw new Error("oops")'), plan(lines[0], lines[1], "answer(n)")] },
  );
  const { id, pending } = await client.run({ input: "go" });
  expect(await client.decide(id, pending[0].id, { answer: "5" }, wait)).toMatchObject({
    status: "succeeded",
    result: 5,
  });
  expect(tools[1].calls).toHaveLength(1);
});

test("a retry after a write's result failed `returns` tells the person that the write was made", async () => {
  const charge = spy("charge", "write", () => ({ id: 7 }), { returns: z.object({ id: z.string() }) });
  const { client } = await startErrand({ tools: [charge], permissions: auto });
  const { id } = await client.run({ plan: "charge({})" });
  expect((await client.retry(id, wait)).pending).toMatchObject([
    { why: expect.stringContaining("had its effect, but") },
  ]);
  expect(charge.calls).toHaveLength(1);
});

test("a write that once had wrong arguments still counts as unknown when it is cut off later", async () => {
  const charge = (type) =>
    spy("charge", "write", () => thrown("bad gateway", { status: 502 }), { parameters: z.object({ amount: type }) });
  const errand = await startErrand({ tools: [charge(z.string())], permissions: auto });
  const { id } = await errand.client.run({ plan: "charge({ amount: params.n })", params: { n: 5 } });
  await errand.restart({ tools: [charge(z.number())], permissions: auto });
  await errand.client.retry(id, wait);
  expect((await errand.client.cancel(id, wait)).error.message).toContain("may have happened");
});
