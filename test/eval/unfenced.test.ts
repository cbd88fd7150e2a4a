import { expect, test } from "vitest";
import { plan, spy, startErrand } from "../support/stack.ts";

const inJsFence = 'Here is the plan:\n```javascript\nconst n = stock({ id: "a" });\nanswer(n);\n```';

test.each(['stock({id: "a"})\n\nThis gives the stock.', inJsFence])(
  "a plan outside its fence is neither run nor taken for the answer: %j",
  async (reply) => {
    const stock = spy("stock", "read", () => "Five");
    const errand = await startErrand({ tools: [stock] }, { model: [reply, plan('answer(stock({ id: "b" }))')] });
    expect((await errand.client.run({ input: "go" })).answer).toBe("Five");
    expect(errand.requests[1].messages.at(-1).content).toContain("Nothing was run");
    expect(stock.calls).toEqual([{ id: "b" }]);
  },
);

test("a model that stands by such code has it shown, and still not run", async () => {
  const stock = spy("stock", "read");
  const errand = await startErrand({ tools: [stock] }, { model: [inJsFence, inJsFence] });
  expect((await errand.client.run({ input: "Show me a plan" })).answer).toBe(inJsFence);
  expect(stock.calls).toEqual([]);
});

const bareCall = (id) => `{"name": "stock", "arguments": {"id": "${id}"}}`;

test("a tool call that the server left as text is made, and one amid prose is asked for again", async () => {
  const stock = spy("stock", "read", () => "Five");
  const model = [`The right call would be:\n${bareCall("a")}`, bareCall("b"), "Five."];
  const errand = await startErrand({ tools: [stock] }, { model });
  expect((await errand.client.run({ input: "go", mode: "react" })).answer).toBe("Five.");
  expect(errand.requests[1].messages.at(-1).content).toContain("Nothing was run");
  expect(stock.calls).toEqual([{ id: "b" }]);
});

test("an answer in JSON of that shape, which names no tool, stays the answer", async () => {
  const reply = '{"name": "Debate", "arguments": ["for", "against"]}';
  const errand = await startErrand({ tools: [spy("stock", "read")] }, { model: [reply] });
  expect((await errand.client.run({ input: "go" })).answer).toBe(reply);
});
