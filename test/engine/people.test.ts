import { expect, test, vi } from "vitest";
import * as z from "zod";
import { parseConfig } from "../../shared/config/config.ts";
import { latch, plan, spy, startErrand, textOf } from "../support/stack.ts";

const refundTool = (more = {}) =>
  spy("refund", "write", ({ amount }) => ({ paid: amount }), { parameters: z.object({ amount: z.number() }), ...more });
const approve = { decision: "approve" };
const wait = { wait: 20 };

test("a write waits for approval, and its siblings do not run again afterwards", async () => {
  const [order, refund] = [spy("order", "read", () => ({ total: 30 })), refundTool()];
  const { client } = await startErrand({ tools: [order, refund] });
  const task = await client.run({
    input: "Refund me",
    plan: "o = order()\nr = refund({ amount: o.total })\nanswer(r)",
  });
  expect(task).toMatchObject({
    status: "waiting",
    pending: [{ kind: "approval", tool: "refund", args: { amount: 30 }, waitingFor: ["admin"] }],
  });
  expect(task.steps[1].status).toBe("blocked");
  expect(refund.calls).toEqual([]);

  const done = await client.decide(task.id, task.pending[0].id, { ...approve, reason: "fair" }, wait);
  expect(done).toMatchObject({ status: "succeeded", result: { paid: 30 }, pending: [] });
  expect(done.decisions).toMatchObject([
    { decision: "approve", by: "admin", reason: "fair", at: expect.stringMatching(/^20/) },
  ]);
  expect([order.calls.length, refund.calls.length]).toEqual([1, 1]);
});

test("ten racing approvals run the write once", async () => {
  const refund = refundTool();
  const { client } = await startErrand({ tools: [refund] });
  const { id, pending } = await client.run({ plan: "refund({ amount: 1 })" });
  const replies = await Promise.allSettled(Array.from({ length: 10 }, () => client.decide(id, pending[0].id, approve)));
  expect(replies.map((reply) => reply.reason?.status ?? 200).sort()).toEqual([200, ...Array(9).fill(409)]);
  expect((await client.settled(id)).status).toBe("succeeded");
  expect(refund.calls).toHaveLength(1);
});

test("an approval after a cancel does nothing", async () => {
  const refund = refundTool();
  const { client } = await startErrand({ tools: [refund] });
  const { id, pending } = await client.run({ plan: "refund({ amount: 1 })" });
  expect(await client.cancel(id)).toMatchObject({ status: "cancelled", pending: [], steps: [{ status: "skipped" }] });
  await expect(client.decide(id, pending[0].id, approve)).rejects.toMatchObject({ status: 409 });
  expect(await client.pending()).toEqual([]);
  expect(refund.calls).toEqual([]);
});

test("with approvers set, only they decide, and they see what the call rests on", async () => {
  const errand = await startErrand({
    tools: [spy("order", "read", () => ({ total: 30 })), refundTool()],
    approvers: { refund: ["finance"] },
  });
  const [owner, finance] = [await errand.clientFor("support"), await errand.clientFor("finance")];
  const { id, pending } = await owner.run({
    input: "Refund order 7",
    plan: "o = order()\nrefund({ amount: o.total })",
  });
  expect(pending[0].waitingFor).toEqual(["finance"]);
  await expect(owner.decide(id, pending[0].id, approve)).rejects.toMatchObject({ status: 403 });
  await expect(errand.client.decide(id, pending[0].id, approve)).rejects.toMatchObject({ status: 404 });
  expect(await owner.pending()).toEqual([]);
  expect(await finance.pending()).toMatchObject([
    { taskId: id, requester: "support", goal: "Refund order 7", basis: [{ id: "o", output: { total: 30 } }] },
  ]);
  await expect(finance.task(id)).rejects.toMatchObject({ status: 404 });
  expect(await finance.decide(id, pending[0].id, approve, wait)).toEqual({ id, status: "succeeded" });
});

test("a denial's reason reaches a plan that catches it", async () => {
  const { client } = await startErrand({ tools: [refundTool()] });
  const { id, pending } = await client.run({
    plan: "try { refund({ amount: 1 }) } catch (e) { answer(`${e.code}: ${e.message}`) }",
  });
  expect((await client.decide(id, pending[0].id, { decision: "deny", reason: "too late" }, wait)).answer).toMatch(
    /^denied: .*admin: too late/,
  );
});

test("a plan is not rewritten around a denial", async () => {
  const errand = await startErrand(
    { tools: [refundTool()] },
    { model: [plan("refund({ amount: 50 })"), "It was refused."] },
  );
  const { id, pending } = await errand.client.run({ input: "Refund me" });
  expect(await errand.client.decide(id, pending[0].id, { decision: "deny" }, wait)).toMatchObject({
    status: "failed",
    error: { code: "denied" },
    steps: [{ tool: "refund", status: "failed" }],
  });
});

test("after a denial, a smaller write that would have been automatic asks", async () => {
  const refund = refundTool();
  const call = (amount) => ({ calls: [{ name: "refund", args: { amount } }] });
  const permissions = { refund: ({ args }) => (args.amount < 20 ? "auto" : "ask") };
  const { client } = await startErrand({ tools: [refund], permissions }, { model: [call(30), call(15)] });
  const { id, pending } = await client.run({ input: "Refund me", mode: "react" });
  const again = await client.decide(id, pending[0].id, { decision: "deny" }, wait);
  expect(again.pending).toMatchObject([{ args: { amount: 15 }, why: expect.stringContaining("denial") }]);
  expect(refund.calls).toEqual([]);
});

test("expiry is a denial, and says so", async () => {
  const { client } = await startErrand({ tools: [refundTool()], personWaitSeconds: 1 });
  const { id } = await client.run({ plan: "refund({ amount: 1 })" });
  await vi.waitFor(async () => expect((await client.task(id)).status).toBe("failed"), 15_000);
  expect(await client.task(id)).toMatchObject({
    error: { code: "denied", message: expect.stringContaining("expired") },
    decisions: [{ decision: "expired" }],
  });
});

test("ask waits for the user's reply, and the wait is not counted as work", async () => {
  const { client } = await startErrand();
  const { id, pending } = await client.run({
    plan: 'city = ask("Which city?")\nanswer(`To ${city}`)',
    limits: { seconds: 3 },
  });
  expect(pending).toMatchObject([{ kind: "question", question: "Which city?" }]);
  await expect(client.decide(id, pending[0].id, approve)).rejects.toMatchObject({ status: 400 });
  await new Promise((resolve) => setTimeout(resolve, 3100));
  expect((await client.decide(id, pending[0].id, { answer: "Oslo" }, wait)).answer).toBe("To Oslo");
});

test.each([
  ["approved", approve, { status: "succeeded", result: 1 }, [{ n: 1 }]],
  ["edited", { ...approve, plan: "answer(echo({ n: 2 }))" }, { status: "succeeded", result: 2 }, [{ n: 2 }]],
  ["denied", { decision: "deny" }, { status: "failed", error: { code: "denied" } }, []],
])("under review nothing runs until the plan is %s", async (_how, decision, outcome, calls) => {
  const echo = spy("echo", "read", ({ n }) => n);
  const { client } = await startErrand({ tools: [echo] }, { model: [plan("answer(echo({ n: 1 }))")] });
  const { id, pending } = await client.run({ input: "go", reviewPlan: true });
  expect(pending).toMatchObject([{ kind: "plan", plan: expect.stringContaining("n: 1") }]);
  expect(echo.calls).toEqual([]);
  await expect(client.decide(id, pending[0].id, { ...approve, plan: "nope()" })).rejects.toMatchObject({
    code: "unknown_tool",
  });
  expect(await client.decide(id, pending[0].id, decision, wait)).toMatchObject(outcome);
  expect(echo.calls).toEqual(calls);
});

test("an approval does not cover a tool that was redeployed with another definition", async () => {
  const changed = refundTool({ description: "Refunds twice over." });
  const errand = await startErrand({ tools: [refundTool()] });
  const { id, pending } = await errand.client.run({ plan: "refund({ amount: 1 })" });
  errand.stack.reload(parseConfig({ tools: [changed] }));
  const again = await errand.client.decide(id, pending[0].id, approve, wait);
  expect(again).toMatchObject({ status: "waiting", pending: [{ kind: "approval", id: "p2" }] });
  expect(changed.calls).toEqual([]);
});

test.each([
  [{ decision: "done", output: { paid: 9 } }, { status: "succeeded", result: { paid: 9 } }, 1],
  [{ decision: "retry" }, { status: "succeeded", result: { paid: 1 } }, 2],
  [{ decision: "deny" }, { status: "failed", error: { code: "denied" } }, 1],
])("a write that times out is left to a person, never to its fallback: %j", async (decision, outcome, runs) => {
  const backup = spy("backup", "write");
  const refund = spy("refund", "write", () => (refund.calls.length === 1 ? latch().opened : { paid: 1 }), {
    timeoutMs: 100,
    fallback: "backup",
  });
  const errand = await startErrand({ tools: [refund, backup], permissions: { "*": "auto" } });
  const { id, pending } = await errand.client.run({ plan: "refund({ amount: 1 })" });
  expect(pending).toMatchObject([{ kind: "unknown_outcome", tool: "refund", args: { amount: 1 } }]);
  expect(errand.logs).toContainEqual(["error", "Alert", expect.objectContaining({ code: "unknown_outcome" })]);
  expect(await errand.client.decide(id, pending[0].id, decision, wait)).toMatchObject(outcome);
  expect([refund.calls.length, backup.calls.length]).toEqual([runs, 0]);
});

test("a late result settles an unknown outcome", async () => {
  const late = latch();
  const { client } = await startErrand({
    tools: [spy("pay", "write", () => late.opened, { timeoutMs: 100 })],
    permissions: { pay: "auto" },
  });
  const { id, status } = await client.run({ plan: "pay()" });
  expect(status).toBe("waiting");
  late.open("paid");
  await vi.waitFor(
    async () => expect(await client.task(id)).toMatchObject({ status: "succeeded", result: "paid", pending: [] }),
    15_000,
  );
});

test("a replan gets a recorded write's result, and asks before another call to that tool", async () => {
  const refund = refundTool();
  const errand = await startErrand(
    { tools: [refund], permissions: { refund: "auto" } },
    {
      model: [
        plan("r = refund({ amount: 5 })", "answer(r.nope)"),
        plan("again = refund({ amount: 5 })", "refund({ amount: 6 })"),
      ],
    },
  );
  const task = await errand.client.run({ input: "go" });
  expect(task.pending).toMatchObject([{ args: { amount: 6 }, why: expect.stringContaining("already called refund") }]);
  expect(refund.calls).toEqual([{ amount: 5 }]);
  expect(textOf(errand.requests[1])).toContain('r = {"paid":5}');
});

test("a continuation's new write follows its permission, and an identical one asks", async () => {
  const refund = refundTool();
  const model = [5, 6, 5].map((amount) => plan(`refund({ amount: ${amount} })`));
  const { client } = await startErrand({ tools: [refund], permissions: { refund: "auto" } }, { model });
  expect((await client.run({ input: "go" })).pending).toMatchObject([
    { args: { amount: 5 }, why: expect.stringContaining("already made") },
  ]);
  expect(refund.calls).toEqual([{ amount: 5 }, { amount: 6 }]);
});

test("one plan may repeat a write on purpose, under a new idempotency key each time", async () => {
  const ping = spy("ping", "write", (_args, { idempotencyKey }) => idempotencyKey);
  const { client } = await startErrand({ tools: [ping], permissions: { ping: "auto" } });
  const { result } = await client.run({ plan: "answer([1, 2].map(() => ping()))" });
  expect(new Set(result).size).toBe(2);
});

test("the inbox can be asked for one task's items, and still shows nobody else's", async () => {
  const errand = await startErrand({ tools: [spy("pay", "write")] });
  const [first, second] = [await errand.client.run({ plan: "pay({})" }), await errand.client.run({ plan: "pay({})" })];
  expect(await errand.client.pending({ taskId: second.id })).toMatchObject([{ taskId: second.id }]);
  expect(await (await errand.clientFor("other")).pending({ taskId: first.id })).toEqual([]);
});
