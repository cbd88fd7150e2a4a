import { expect, it } from "vitest";
import { checkPlan } from "../../shared/language/check.ts";
import { evaluate } from "./harness.ts";

it("stops an absent field that reaches text as a function's result", async () => {
  const outcome = await evaluate(
    'const rows = read([{ a: 1, b: 2 }, { a: 3 }]); const b = (row) => row.b; answer("b is " + b(rows[1]));',
  );
  expect(outcome).toMatchObject({ kind: "failed", error: { code: "missing_field" } });
});

it("says how to call a tool whose name has a hyphen", () => {
  const known = { isTool: (name) => name === "get-sum", toolNames: ["get-sum"] };
  expect(() => checkPlan("get_sum({})", known)).toThrow(' Call a name that has a hyphen as tools["the-name"](…).');
});
