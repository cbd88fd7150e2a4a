import { expect, test } from "vitest";
import { plan, spy, startErrand, textOf } from "../support/stack.ts";

const NOTE = "stock: Counts are from last night.";
const call = (n) => ({ name: "stock", args: { n } });

test.each([
  [
    "plans",
    {},
    [plan("a = [1, 2].map(n => stock({ n }))", "b = stock({ n: 3 })"), plan("c = stock({ n: 4 })"), "Done."],
  ],
  ["single calls", { mode: "react" }, [{ calls: [call(1), call(2)] }, { calls: [call(3)] }, "Done."]],
])(
  "a note that many results of %s repeat is told once, and data called notes is left",
  async (_how, request, model) => {
    const stock = spy("stock", "read", ({ n }, { note }) => {
      note(NOTE);
      return { n, notes: [NOTE], item: { notes: ["fragile"] } };
    });
    const errand = await startErrand({ tools: [stock] }, { model });
    expect((await errand.client.run({ input: "Count", ...request })).notes).toEqual([NOTE]);
    for (const told of errand.requests.slice(1).map(textOf)) {
      expect(told.split(NOTE)).toHaveLength(2);
      expect(told).toContain('{"n":2,"item":{"notes":["fragile"]}}');
    }
  },
);
