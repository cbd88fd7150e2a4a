import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { freshCredentials } from "../../infra/local/aws-endpoint.ts";
import { startTable } from "../../infra/local/table.ts";
import { listItems, putNewItem, writeItems } from "../../shared/store/table.ts";

async function freshTable() {
  const folder = await mkdtemp(join(tmpdir(), "errand-test-"));
  const table = await startTable(join(folder, "table"), freshCredentials());
  onTestFinished(async () => {
    await table.close();
    await rm(folder, { recursive: true, force: true });
  });
  return table;
}

const keyOf = (number) => String(number).padStart(4, "0");

test("a poll sees every write that has been acknowledged, even one that raced the poll before it", async () => {
  const table = await freshTable();
  for (let number = 1; number <= 60; number++) {
    const item = { pk: "P", sk: keyOf(number), data: number };
    const poll = () => listItems(table, "P", { after: keyOf(number - 1) });
    const write = () => (number % 2 ? putNewItem(table, item) : writeItems(table, [item]));
    if (number % 3 === 0) expect(await poll()).toEqual([]);
    await Promise.all(number % 5 < 2 ? [poll(), write()] : [write(), poll()]);
    expect(await poll()).toEqual([item]);
  }
});

test("polls of a quiet partition reach the server once, and hide nothing from other queries", async () => {
  const table = await freshTable();
  const item = { pk: "P", sk: keyOf(1), data: 1 };
  await putNewItem(table, item);
  let sent = 0;
  table.client.middlewareStack.add(
    (next) => (request) => {
      sent++;
      return next(request);
    },
    { step: "finalizeRequest" },
  );
  for (let polls = 0; polls < 5; polls++) expect(await listItems(table, "P", { after: item.sk })).toEqual([]);
  expect(sent).toBe(1);
  expect(await listItems(table, "P", { after: keyOf(0) })).toEqual([item]);
  expect(await listItems(table, "P", { before: keyOf(2) })).toEqual([item]);
});
