import { expect, test } from "vitest";
import { Journal } from "../../shared/store/journal.ts";
import { milestonesOf } from "../../shared/views/metrics.ts";
import { plan, spy, startErrand } from "../support/stack.ts";

const fails = (error) => () => Promise.reject(Object.assign(new Error("No"), error));
const failsOnce =
  (error, first = fails(error), calls = []) =>
  () =>
    calls.push(1) === 1 ? first() : { ok: true };

/** Time and tokens vary, so they are left out. */
async function figuresOf(errand, { id }) {
  const { entries } = await Journal.open(errand.stack.services, id);
  return Array.from(milestonesOf(entries), ({ metrics: { WorkTime, InputTokens, OutputTokens, ...rest } }) => rest);
}
const SUCCEEDED = { TasksEnded: 1, TasksSucceeded: 1 };
const FAILED = { TasksEnded: 1, TasksFailed: 1 };

test("a tool that fails does not make the model's decision invalid, and a bad plan does", async () => {
  const tools = [spy("down", "read", fails({})), spy("busy", "read", failsOnce({ status: 429, retryAfterMs: 1 }))];
  const model = [plan("nothing({})"), plan("down({})"), plan("answer(busy({}))")];
  const errand = await startErrand({ tools }, { model });
  const task = await errand.client.run({ input: "Look it up" });

  expect(await figuresOf(errand, task)).toEqual([
    {
      ...{ ...SUCCEEDED, ModelCalls: 3, Decisions: 3, ValidDecisions: 2, ToolCalls: 2, SuccessfulToolCalls: 1 },
      ...{ TransientErrors: 1, RepairableErrors: 2 },
    },
  ]);
});

test("a reflection is a strategic error", async () => {
  const model = [plan("search({})"), "There is nothing."];
  const errand = await startErrand({ tools: [spy("search", "read", () => [])] }, { model });
  const [metrics] = await figuresOf(errand, await errand.client.run({ input: "Find it" }));
  expect(metrics).toMatchObject({ StrategicErrors: 1, TasksWithStrategicErrors: 1, Decisions: 2, ValidDecisions: 2 });
});

test("a retry counts only what it added", async () => {
  const errand = await startErrand({ tools: [spy("first", "read"), spy("second", "read", failsOnce({}))] });
  const task = await errand.client.run({ plan: "a = first({})\nanswer(second({ a }))" });
  await errand.client.retry(task.id, { wait: 25 });
  expect(await figuresOf(errand, task)).toEqual([
    { ...FAILED, ToolCalls: 2, SuccessfulToolCalls: 1, RepairableErrors: 1 },
    { ...SUCCEEDED, ToolCalls: 1, SuccessfulToolCalls: 1 },
  ]);
});

test("an unknown outcome is fatal while it still waits, and only once", async () => {
  const errand = await startErrand({
    tools: [spy("pay", "write", fails({ status: 503 }))],
    permissions: { pay: "auto" },
  });
  const task = await errand.client.run({ plan: "pay({})" });
  expect(await figuresOf(errand, task)).toEqual([{ FatalErrors: 1 }]);
  await errand.client.cancel(task.id, { wait: 25 });
  expect(await figuresOf(errand, task)).toEqual([{ FatalErrors: 1 }, { TasksEnded: 1, TasksCancelled: 1 }]);
});

test("a model that is not set is one fatal error", async () => {
  const errand = await startErrand();
  const [metrics] = await figuresOf(errand, await errand.client.run({ input: "Hello" }));
  const { ModelCalls, ...rest } = metrics;
  expect(rest).toEqual({ ...FAILED, FatalErrors: 1 });
});

test("neither a masked credential nor a person's refusal is an error", async () => {
  const tools = [spy("token", "read", () => ({ password: "hunter2hunter2" })), spy("pay", "write")];
  const errand = await startErrand({ tools });
  const task = await errand.client.run({ plan: "token({})\npay({})" });
  await errand.client.decide(task.id, "p1", { decision: "deny" }, { wait: 25 });
  expect(await figuresOf(errand, task)).toEqual([
    { ToolCalls: 1, SuccessfulToolCalls: 1, MaskedCredentials: 1 },
    FAILED,
  ]);
});
