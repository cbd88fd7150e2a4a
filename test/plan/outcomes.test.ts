import { describe, expect, it } from "vitest";
import { echo, evaluate } from "./harness.ts";

const whenWriteGives = (outcome, text) =>
  evaluate(text, { call: async (call) => (call.tool === "write" ? outcome : echo(call)) });

describe("a call's error", () => {
  const error = { code: "tool_error", message: "Gone.", status: 404, name: "HttpError", details: { retryAfter: 2 } };
  const text = "try { write(1) } catch (e) { answer([e.code, e.message, e.status, e.name, e.retryAfter]) }";

  it("has the tool's own fields", async () => {
    expect((await whenWriteGives({ error }, text)).value).toEqual(["tool_error", "Gone.", 404, "HttpError", 2]);
  });

  it("cannot be caught if it is fatal", async () => {
    const outcome = await whenWriteGives({ error, fatal: true }, text);
    expect(outcome).toMatchObject({ kind: "failed", error: { code: "tool_error" }, callId: "write" });
  });
});

describe("a withheld result", () => {
  it("can be tested, kept, counted and shown to a model", async () => {
    const outcome = await whenWriteGives(
      { withheld: true },
      "w = write(1)\nif (w) summarize([w, [w].filter(Boolean).length])",
    );
    expect(outcome.values).toEqual([expect.stringContaining("marked done"), 1]);
    expect(outcome.variables.w).toContain("marked done");
  });

  it.each([
    "w.id",
    "w?.id ?? 1",
    "const { id = 1 } = w",
    "w + 1",
    "w === 1",
    "w == null",
    "`${w}`",
    "read({ w })",
    "answer([w])",
    "({ ...w })",
    "switch (w) {}",
    "for (const x of w) {}",
  ])("stops the plan at %s", async (use) => {
    const outcome = await whenWriteGives({ withheld: true }, `w = write(1)\ntry { ${use} } catch {}`);
    expect(outcome).toMatchObject({ kind: "failed", unfitCallId: "w" });
  });
});

describe("a supplied result", () => {
  it.each([
    [{}, "answer(w.id)"],
    [{}, "const id = w.id; read({ id })"],
    [{}, "w.a.b"],
    [null, "w.id"],
    [null, "const [first] = w"],
    [{ a: null }, "w.a.b"],
    [{ a: "text" }, "const { a } = w; a.map(x => x)"],
    [[1], "w.map(x => x.id)"],
  ])("is unfit as %j for %s", async (value, use) => {
    const outcome = await whenWriteGives({ value, supplied: true }, `w = write(1)\ntry { ${use} } catch {}`);
    expect(outcome).toMatchObject({ error: { code: "missing_field" }, unfitCallId: "w" });
  });

  it("is not blamed for another call's null", async () => {
    const outcome = await whenWriteGives(
      { value: { a: null }, supplied: true },
      "a = write(1).a\nread({ b: null }).b.c",
    );
    expect([outcome.error.code, outcome.unfitCallId]).toEqual(["missing_field", undefined]);
  });
});
