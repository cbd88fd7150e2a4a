import { expect, test } from "vitest";
import * as z from "zod";
import { failure } from "../support/scripted-model.ts";
import { plan, spy, startErrand, textOf } from "../support/stack.ts";

const auto = { "*": "auto" };
const wait = { wait: 20 };
const call = (name, args) => ({ calls: [{ name, args }] });

function mailer(refuses = ({ to }) => to !== "right") {
  const state = { refuses };
  const send = spy(
    "send",
    "write",
    (args) => (state.refuses(args) ? Promise.reject(new Error("550 refused")) : "sent"),
    {
      parameters: z.object({ to: z.string(), text: z.string().optional() }),
    },
  );
  return { state, send };
}

/** Runs a goal, approving whatever is asked. */
async function runToEnd(client, request) {
  let task = await client.run(request);
  while (task.status === "waiting")
    task = await client.decide(task.id, task.pending[0].id, { decision: "approve" }, wait);
  return task;
}

test.each([
  ["in words", {}, [plan('send({ to: "a" })'), "It bounced."]],
  ["in a plan", {}, [plan('send({ to: "a" })'), plan('answer("It bounced.")')]],
  ["in a catch", {}, [plan('try { send({ to: "a" }) } catch { answer("It bounced.") }')]],
  ["step by step", { mode: "react" }, [call("send", { to: "a" }), "It bounced."]],
  ["for an agent", { plan: 'answer(agent("Mail it"))' }, [call("send", { to: "a" }), "It bounced."]],
  [
    "after going on to the next item",
    {},
    [
      plan('for (const to of ["a", "right"]) send({ to, text: "Hi" })'),
      plan('send({ to: "right", text: "Hi" })', 'answer("It bounced.")'),
    ],
  ],
])("a task whose model tells of a failed write %s is incomplete", async (_how, request, model) => {
  const { client } = await startErrand({ tools: [mailer().send], permissions: auto }, { model });
  expect(await runToEnd(client, { input: "Mail the report", ...request })).toMatchObject({
    status: "failed",
    error: { code: "incomplete", message: expect.stringContaining("550 refused") },
    answer: "It bounced.",
  });
});

test.each([
  ["its only call", ['send({ to: "rihgt" })', 'send({ to: "right" })']],
  ["the arguments' names", ['send({ address: "right" })', 'send({ to: "right" })']],
  [
    "one of several",
    [
      '[["right", "1"], ["rihgt", "2"]].map(([to, text]) => send({ to, text }))',
      '["1", "2"].map(text => send({ to: "right", text }))',
    ],
  ],
])("a model that corrects %s succeeds, with a note", async (_what, plans) => {
  const model = plans.map((text) => plan(text, 'answer("Sent.")'));
  const { client } = await startErrand({ tools: [mailer().send], permissions: auto }, { model });
  expect(await runToEnd(client, { input: "Mail it" })).toMatchObject({
    status: "succeeded",
    notes: [expect.stringContaining("is taken to replace")],
  });
});

test("a write that its fallback made is not undone", async () => {
  const tools = [{ ...mailer().send, fallback: "post" }, spy("post", "write")];
  const { client } = await startErrand(
    { tools, permissions: auto },
    { model: [plan('send({ to: "a" })', 'answer("Sent.")')] },
  );
  expect(await client.run({ input: "Mail it" })).toMatchObject({ status: "succeeded", notes: [] });
});

test("a supplied plan that catches a failed write decides for itself, and the task says so", async () => {
  const { client } = await startErrand({ tools: [mailer().send], permissions: auto });
  const caught = (then) => client.run({ plan: `try { send({ to: "a" }) } catch (error) { ${then} }` });
  expect(await caught('answer("Skipped.")')).toMatchObject({
    status: "succeeded",
    notes: [expect.stringContaining("550")],
  });
  expect(await caught("fail(error.message)")).toMatchObject({
    status: "failed",
    error: { code: "gave_up", message: "550 refused" },
  });
});

test("a model's fail ends the task, and is not replanned", async () => {
  const errand = await startErrand({}, { model: [plan('fail("There is no such tool.")')] });
  expect((await errand.client.run({ input: "Fly me home" })).error).toEqual({
    code: "gave_up",
    message: "There is no such tool.",
  });
  expect(errand.requests.map(textOf)).toEqual([expect.stringContaining("fail(")]);
});

test.each([
  ["a plan", {}, [plan('send({ to: "a" })', 'answer("Sent.")'), "It bounced."]],
  ["a plan that gave up", {}, [plan('send({ to: "a" })', 'answer("Sent.")'), plan('fail("It bounced.")')]],
  ["a catch", {}, [plan('try { send({ to: "a" }); answer("Sent.") } catch { answer("It bounced.") }')]],
  ["single calls", { mode: "react" }, [call("send", { to: "a" }), "It bounced.", "Sent."]],
])("a retry makes the write that %s left undone", async (_what, request, model) => {
  const { state, send } = mailer();
  const { client } = await startErrand({ tools: [send], permissions: auto }, { model });
  const { id, status } = await client.run({ input: "Mail it", ...request });
  state.refuses = () => false;
  expect([status, await client.retry(id, wait)]).toMatchObject(["failed", { status: "succeeded", answer: "Sent." }]);
  expect(send.calls).toHaveLength(2);
});

test("a retry has the model plan what is left, when other writes followed the one that failed", async () => {
  const { state, send } = mailer();
  const each = 'for (const to of ["a", "right"]) try { send({ to }) } catch {}';
  const model = [plan(each, 'answer("One bounced.")'), plan(each, 'answer("Sent.")')];
  const { client } = await startErrand({ tools: [send], permissions: auto }, { model });
  const { id } = await client.run({ input: "Mail both" });
  state.refuses = () => false;
  expect(await client.retry(id, wait)).toMatchObject({ status: "succeeded", answer: "Sent." });
  expect(send.calls.map(({ to }) => to)).toEqual(["a", "right", "a"]);
});

test("after a denial the model writes a reply, with no tools, and a retry goes back to the plan", async () => {
  const refund = spy("refund", "write");
  const errand = await startErrand(
    { tools: [refund] },
    { model: [plan("refund({})", 'answer("Paid.")'), "Finance said no."] },
  );
  const { client, requests } = errand;
  const { id, pending } = await client.run({ input: "Refund me" });
  expect(await client.decide(id, pending[0].id, { decision: "deny", reason: "too late" }, wait)).toMatchObject({
    status: "failed",
    error: { code: "denied" },
    answer: "Finance said no.",
  });
  expect(textOf(requests[1])).toContain("too late");
  expect(textOf(requests[1])).not.toContain("Tools:");

  const again = await client.retry(id, wait);
  expect(again.answer).toBeUndefined();
  expect(await client.decide(id, again.pending[0].id, { decision: "approve" }, wait)).toMatchObject({
    status: "succeeded",
    answer: "Paid.",
  });
});

test.each([
  ["sends another plan", plan("refund({ amount: 1 })")],
  ["is refused", failure(401, "bad key")],
])("a denial stands when the model then %s", async (_what, reply) => {
  const refund = spy("refund", "write");
  const model = (_request, index) => (index === 0 ? plan("refund({})") : reply);
  const { client } = await startErrand({ tools: [refund] }, { model });
  const { id, pending } = await client.run({ input: "Refund me" });
  expect((await client.decide(id, pending[0].id, { decision: "deny" }, wait)).error.code).toBe("denied");
  expect(refund.calls).toEqual([]);
});

test("a denial fails a task that goes step by step too", async () => {
  const { client } = await startErrand(
    { tools: [spy("refund", "write")] },
    { model: [call("refund", {}), "It was refused."] },
  );
  const { id, pending } = await client.run({ input: "Refund me", mode: "react" });
  expect(await client.decide(id, pending[0].id, { decision: "deny" }, wait)).toMatchObject({
    error: { code: "denied" },
    answer: "It was refused.",
  });
});

test("a task that is cancelled at an unknown outcome says that the write may have happened", async () => {
  const pay = spy("pay", "write", () => Promise.reject(Object.assign(new Error("bad gateway"), { status: 502 })));
  const { client } = await startErrand({ tools: [pay], permissions: auto });
  const { id } = await client.run({ plan: "pay({})" });
  expect((await client.cancel(id, wait)).error).toEqual({
    code: "cancelled",
    message: expect.stringMatching(/^Cancelled by admin\. .*pay.* may have happened/),
  });
});

function refunds() {
  const state = { isDown: true };
  const refund = spy("refund", "write", ({ order }) =>
    order === 3 && state.isDown ? Promise.reject(new Error("The bank is closed")) : "ok",
  );
  const config = {
    tools: [refund, spy("orders", "read", () => [{ id: 3 }, { id: 4 }])],
    permissions: auto,
    workflows: { pay: "refund({ order: params.order })" },
  };
  return { state, config, tried: () => refund.calls.map(({ order }) => order) };
}
const threeThenFour = [call("refund", { order: 3 }), call("refund", { order: 4 }), "One failed."];
const told = 'answer("One failed.")';

test.each([
  ["the request names", { input: "Refund orders 3 and 4.", mode: "react" }, threeThenFour],
  ["a result lists", { mode: "react" }, [call("orders", {}), ...threeThenFour]],
  [
    "has the same amount",
    {},
    [plan("for (const order of [3, 4, 5]) try { refund({ order, amount: order < 5 ? 50 : 70 }) } catch {}", told)],
  ],
  [
    "a replan goes on to",
    {},
    [
      plan("for (const order of [2, 3, 4]) refund({ order, amount: order < 3 ? 20 : 50 })"),
      plan("refund({ order: 4, amount: 50 })", told),
    ],
  ],
  [
    "a workflow handles",
    {},
    [plan("for (let order = 3; order < 5; order++) try { workflows.pay({ order }) } catch {}", told)],
  ],
  [
    "a second agent handles",
    { plan: `agent("First")\nagent("Second")\n${told}` },
    [call("refund", { order: 3 }), "No.", call("refund", { order: 4 }), "Yes."],
  ],
])("the next item, which %s, is not taken for a correction", async (_how, request, model) => {
  const { client } = await startErrand(refunds().config, { model });
  expect(await runToEnd(client, { input: "Refund them", ...request })).toMatchObject({
    error: { code: "incomplete" },
    answer: "One failed.",
  });
});

test("a correction also makes good the fallback that failed with the call", async () => {
  const tools = [{ ...mailer().send, fallback: "post" }, spy("post", "write", () => Promise.reject(new Error("no")))];
  const model = [plan('send({ to: "rihgt" })'), plan('send({ to: "right" })', 'answer("Sent.")')];
  const { client } = await startErrand({ tools, permissions: auto }, { model });
  expect((await runToEnd(client, { input: "Mail it" })).status).toBe("succeeded");
});

test("a retry tries a tool again whose fallback failed too, and a follow-up knows that it then wrote", async () => {
  const { state, send } = mailer();
  const tools = [{ ...send, fallback: "post" }, spy("post", "write", () => Promise.reject(new Error("no")))];
  const { client } = await startErrand({ tools, permissions: auto });
  const { id, conversationId } = await client.run({ plan: 'send({ to: "a" })\nfail("Something else.")' });
  state.refuses = () => false;
  expect((await client.retry(id, wait)).error.code).toBe("gave_up");
  expect((await client.run({ plan: 'send({ to: "a" })', conversationId })).pending).toMatchObject([
    { why: expect.stringContaining("already made") },
  ]);
  expect(send.calls).toHaveLength(2);
});

const agentFails = [call("refund", { order: 1 }), call("refund", { order: 3 }), "It failed.", "Paid."];

test.each([
  ["an agent of a supplied plan", { plan: 'answer(agent("Pay"))' }, agentFails, [1, 3, 3]],
  ["an agent of a model's plan", {}, [plan('answer(agent("Pay"))'), ...agentFails], [1, 3, 3]],
  [
    "a loop",
    {},
    [plan("for (const n of [1, 2]) try { refund({ order: 3, n }) } catch {}", 'answer("Paid.")')],
    [3, 3, 3, 3],
  ],
])("one retry makes every write that %s left undone", async (_what, request, model, orders) => {
  const { state, config, tried } = refunds();
  const { client } = await startErrand(config, { model });
  const { id, error } = await client.run({ input: "Pay", ...request });
  state.isDown = false;
  expect([error.code, await client.retry(id, wait)]).toMatchObject([
    "incomplete",
    { status: "succeeded", answer: "Paid." },
  ]);
  expect(tried()).toEqual(orders);
});

test("a retry of a fixed plan that can only end as it did keeps its account and its error", async () => {
  const model = [plan("try { refund({ order: 3 }) } catch {}", "refund({ order: 4 })", told)];
  const { client } = await startErrand(refunds().config, { model });
  const { id, error, answer } = await client.run({ input: "Pay", fixedPlan: true });
  expect(await client.retry(id, wait)).toMatchObject({ error, answer });
});
