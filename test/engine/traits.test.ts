import { expect, test } from "vitest";
import { plan, spy, startErrand, textOf } from "../support/stack.ts";

const agents = {
  reader: { description: "Reads.", tools: ["look"] },
  writer: { description: "Writes.", tools: ["save"] },
};

test.each([
  ["a tool writes", {}, ["save", "agent", "agents.writer", "ask", "write_file"]],
  ["every write is denied", { save: "deny" }, ["save", "ask", "write_file"]],
])("the graph shows which calls keep their place when %s", async (_when, permissions, ordered) => {
  const { client } = await startErrand({ tools: [spy("look", "read"), spy("save", "write")], agents, permissions });
  const calls = ["look", "save", "llm", "agent", "agents.reader", "agents.writer", "ask", "write_file"];
  const { graph } = await client.checkPlan(calls.map((name) => `${name}("x")`).join("\n"));
  expect(graph.map(({ tool }) => tool)).toEqual(calls);
  expect(graph.filter(({ barrier }) => barrier).map(({ tool }) => tool)).toEqual(ordered);
});

test("the list of tools shows no traits", async () => {
  const { client } = await startErrand({ agents });
  const fields = new Set((await client.tools({ limit: 50 })).flatMap(Object.keys));
  expect([...fields].sort()).toEqual([
    "builtin",
    "description",
    "effect",
    "name",
    "parameters",
    "returns",
    "signature",
  ]);
});

test("a user's tool has the traits of the built-in of its name, even one that is not set up", async () => {
  const query = () => ({ columns: ["city"], rows: [{ city: "Leeds" }] });
  const report = spy("report", "read");
  const tools = [spy("sql", "read"), spy("db_query", "read", query), report];
  const errand = await startErrand({ tools }, { model: [plan("cities = db_query({})", 'answer("Done")')] });
  await errand.client.run({ input: "List the cities", output: "csv" });
  expect(textOf(errand.requests[0])).toContain("Only sql reads a table.");
  expect(report.calls).toMatchObject([{ format: "csv", data: { Cities: query() } }]);
});

test("a saved workflow keeps its place in the graph, and moves an agent only in a plan that calls it", async () => {
  const errand = await startErrand();
  await errand.fetch("/v1/workflows/mine", { method: "PUT", body: JSON.stringify({ plan: "return 1" }) });
  const barriers = async (client, text) => (await client.checkPlan(text)).graph.map(({ barrier }) => barrier);
  expect(await barriers(errand.client, 'workflows.mine({}); agent("x")')).toEqual([true, true]);
  expect(await barriers(errand.client, 'agent("x")')).toEqual([false]);
  expect(await barriers(await errand.clientFor("other"), "workflows.mine({})")).toEqual([false]);
});
