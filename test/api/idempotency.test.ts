import { expect, test } from "vitest";
import { ensureExecution } from "../../shared/runtime/executions.ts";
import { deleteTask } from "../../shared/service/control.ts";
import { admitTask } from "../../shared/service/submit.ts";
import { Journal } from "../../shared/store/journal.ts";
import { listItems } from "../../shared/store/table.ts";
import { fingerprint } from "../../shared/util/json.ts";
import { spy, startErrand } from "../support/stack.ts";
import { deliver } from "../triggers/events.ts";

const request = { plan: "answer(pay({}))" };
const options = { idempotencyKey: "order-7" };
const derivedId = `t_${fingerprint("user", "admin", "order-7")}`;

function start(run = (_args, { idempotencyKey }) => idempotencyKey, more = {}) {
  return startErrand({ tools: [spy("pay", "write", run)], permissions: { pay: "auto" }, ...more }, { sweep: false });
}

test("after a task of several runs is deleted, racing requests with its key make one task that shares nothing", async () => {
  const keys = [];
  const { client } = await start((_args, { idempotencyKey }) => {
    if (keys.push(idempotencyKey) % 2) throw new Error("Declined");
    return "paid";
  });
  const tasks = [];
  for (let round = 0; round < 3; round++) {
    const racers = await Promise.all([1, 2, 3].map(() => client.run(request, options)));
    expect(new Set(racers.map(({ id }) => id)).size).toBe(1);
    await client.retry(racers[0].id);
    tasks.push(await client.settled(racers[0].id));
    await client.deleteTask(racers[0].id);
  }
  expect(tasks.map(({ answer }) => answer)).toEqual(["paid", "paid", "paid"]);
  expect([keys.length, new Set(keys).size]).toEqual([6, 3]);
  expect(new Set(tasks.map(({ conversationId }) => conversationId)).size).toBe(3);
});

test("a task whose id derives from its key is still found by it, until it is deleted", async () => {
  const { client, stack } = await start();
  const stored = await admitTask(stack.services, { user: "admin" }, request, { id: derivedId });
  await ensureExecution(stack.services, stored.state);
  const first = await client.run(request, options);
  expect(first).toMatchObject({ id: derivedId, status: "succeeded" });
  await client.deleteTask(derivedId);
  const second = await client.run(request, options);
  expect(second.status).toBe("succeeded");
  expect(second.answer).not.toBe(first.answer);
});

test("a deletion that is repeated late does not free the key of the next task", async () => {
  const { client, stack } = await start();
  const journal = await Journal.open(stack.services, (await client.run(request, options)).id);
  await deleteTask(stack.services, journal);
  const { id } = await client.run(request, options);
  await deleteTask(stack.services, journal);
  expect((await client.run(request, options)).id).toBe(id);
});

test("neither a refused request nor a deleted task leaves its key stored", async () => {
  const { client, stack } = await start();
  const pointers = () => listItems(stack.services.table, `REQUEST#${derivedId}`);
  await expect(client.run({ plan: "nope({})" }, options)).rejects.toMatchObject({ status: 400 });
  expect(await pointers()).toEqual([]);
  const { id } = await client.run(request, options);
  expect(await pointers()).toHaveLength(1);
  await client.deleteTask(id);
  expect(await pointers()).toEqual([]);
});

test("a trigger's event starts a new task once its first is deleted", async () => {
  const triggers = [{ name: "tick", schedule: "rate(1 day)", workflow: "pay", user: "admin" }];
  const errand = await start(undefined, { workflows: { pay: request.plan }, triggers });
  const keys = [];
  for (let round = 0; round < 2; round++) {
    await Promise.all([1, 2].map(() => deliver(errand, { trigger: "tick", time: "2030-01-31T15:30:00Z" })));
    const { tasks } = await errand.client.tasks();
    expect(tasks).toHaveLength(1);
    keys.push((await errand.client.settled(tasks[0].id)).answer);
    await errand.client.deleteTask(tasks[0].id);
  }
  expect(new Set(keys).size).toBe(2);
});
