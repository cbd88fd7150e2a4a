import { expect, test } from "vitest";
import { plan, spy, startErrand } from "../support/stack.ts";

const stock = () =>
  spy("stock", "read", ({ id }) => {
    if (id !== "real") throw new Error("There is no such id.");
    return 5;
  });

/** Whether each of `tasks` tasks began step by step, for a model that replies so to a new goal. */
async function waysTaken(tasks, { planning, stepping }) {
  const model = ({ tools, messages }) => (tools ? (messages.length > 2 ? "Five." : stepping) : planning);
  const errand = await startErrand({ tools: [stock()] }, { model });
  const ways = [];
  for (let task = 0; task < tasks; task++) {
    const from = errand.requests.length;
    await errand.client.run({ input: "go", limits: { modelCalls: 2 } }, { idempotencyKey: `task ${task}` });
    ways.push(Boolean(errand.requests[from].tools));
  }
  return ways;
}
const calling = (id) => ({ calls: [{ name: "stock", args: { id } }] });
const count = (ways) => ways.filter(Boolean).length;

test.each([
  ["guess an id", plan('stock({ id: "guess" })')],
  ["do not parse from their first line", plan("if x < 1")],
])("auto goes step by step when plans %s, though those tasks never reach an answer", async (_fault, planning) => {
  const ways = await waysTaken(10, { planning, stepping: calling("real") });
  expect(count(ways.slice(0, 6))).toBe(0);
  expect(count(ways.slice(6))).toBeGreaterThanOrEqual(3);
});

test("auto goes back to plans when steps do no better", async () => {
  const ways = await waysTaken(20, { planning: plan('stock({ id: "guess" })'), stepping: calling("guess") });
  expect(count(ways.slice(6, 15))).toBeGreaterThanOrEqual(6);
  expect(count(ways.slice(15))).toBeLessThanOrEqual(2);
});

test("auto goes back to plans when a model going step by step never calls a tool", async () => {
  const ways = await waysTaken(20, { planning: plan('stock({ id: "guess" })'), stepping: "About five, I think." });
  expect(count(ways.slice(6, 15))).toBeGreaterThanOrEqual(6);
  expect(count(ways.slice(15))).toBeLessThanOrEqual(2);
});
