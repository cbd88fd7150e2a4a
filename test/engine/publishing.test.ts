import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { readStates } from "../../infra/local/state-history.ts";
import { Journal } from "../../shared/store/journal.ts";
import { plan, spy, startErrand } from "../support/stack.ts";

const tools = () => [spy("get_order", "read", () => ({ status: "shipped" }))];
const ANSWERS = plan("order = get_order({})", 'answer("It has " + order.status)');

async function statesOf({ dataDir }, { id }) {
  const names = async () => (await readStates(dataDir, id)).map(({ name }) => name);
  await vi.waitFor(async () => expect(await names()).toContain("Done"));
  return names();
}

test.each([
  ["a plan's answer", [ANSWERS], "It has shipped"],
  ["a reply that needs no tool", ["Hello."], "Hello."],
])("%s is published with no Summarize state", async (_, model, answer) => {
  const errand = await startErrand({ tools: tools() }, { model });
  const task = await errand.client.run({ input: "Where is my order?" });
  expect(task).toMatchObject({ status: "succeeded", answer });
  expect(await statesOf(errand, task)).not.toContain("Summarize");
});

test("Summarize writes the answer that a plan leaves to it", async () => {
  const model = [plan("order = get_order({})", "summarize()"), "It has shipped."];
  const errand = await startErrand({ tools: tools() }, { model });
  const task = await errand.client.run({ input: "Where is my order?" });
  expect(task.answer).toBe("It has shipped.");
  expect(await statesOf(errand, task)).toContain("Summarize");
});

test("a task ends with all its tokens counted, though the model goes on after its plan", async () => {
  async function* rambling() {
    yield `${ANSWERS}\nThis plan`;
    await sleep(2000);
  }
  const { client } = await startErrand({ tools: tools() }, { model: () => rambling() });
  const task = await client.run({ input: "Where is my order?" });
  expect(task.answer).toBe("It has shipped");
  expect(task.usage.outputTokens).toBeGreaterThan(0);
  expect((await client.task(task.id)).usage).toEqual(task.usage);
});

test("a waiting task whose journal has it start step by step carries on", async () => {
  const send = spy("send", "write");
  const errand = await startErrand({ tools: [send] }, { model: [{ calls: [{ name: "send", args: {} }] }, "Sent."] });
  const { id, pending } = await errand.client.run({ input: "Send it" });
  await (await Journal.open(errand.stack.services, id)).append(() => [{ type: "routed", stepwise: true }]);
  await errand.restart();
  const task = await errand.client.decide(id, pending[0].id, { decision: "approve" }, { wait: 20 });
  expect(task).toMatchObject({ status: "succeeded", answer: "Sent." });
  expect(send.calls).toHaveLength(1);
});
