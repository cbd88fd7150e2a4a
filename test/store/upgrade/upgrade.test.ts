import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { createHandler as createEvents } from "../../../functions/events/handler.ts";
import { writeItems } from "../../../shared/store/table.ts";
import { spy, startErrand } from "../../support/stack.ts";

// Tasks that an earlier release stored part of the way through their writes.
const { storedAt, ids, items } = JSON.parse(readFileSync(new URL("fixtures/tasks.json", import.meta.url), "utf8"));
const wait = { wait: 20 };

async function restore() {
  const made = [];
  const tools = ["pay", "mail", "post"].map((name) =>
    spy(name, "write", ({ to }) => made.push(to ?? name), name === "mail" ? { fallback: "post" } : {}),
  );
  const { client, stack } = await startErrand({ tools, permissions: { "*": "auto" } });
  const offset = storedAt + 60_000 - Date.now();
  vi.spyOn(stack.services.clock, "now").mockImplementation(() => Date.now() + offset);
  onTestFinished(() => vi.restoreAllMocks());
  await writeItems(stack.services.table, items);
  await createEvents(stack.services)({ action: "sweep", everything: true });
  return { client, made };
}

test.each([
  ["question", { answer: "z" }],
  ["unknown", { decision: "done" }],
  ["retried", { answer: "z" }],
])("the waiting task %s carries on, and repeats no write", async (name, decision) => {
  const { client, made } = await restore();
  expect((await client.decide(ids[name], "p1", decision, wait)).status).toBe("succeeded");
  expect(made).toEqual(["z"]);
});

test("a failed task guards its follow-up, and a retry makes only what is left", async () => {
  const { client, made } = await restore();
  const { conversationId } = await client.task(ids.failed);
  expect((await client.run({ plan: 'pay({ to: "a" })', conversationId })).pending).toMatchObject([
    { why: expect.stringContaining(ids.failed) },
  ]);
  expect((await client.retry(ids.failed, wait)).status).toBe("succeeded");
  expect(made).toEqual(["closed"]);
});
