import { describe, expect, it } from "vitest";
import type { BuiltinContext } from "../../functions/execute/tools/builtin.ts";
import { runJsTools } from "../../functions/execute/tools/run-js.ts";
import type { Config } from "../../shared/config/config.ts";
import { splitPlan } from "../../shared/language/split.ts";
import { echo, evaluate, inWaves, start } from "./harness.ts";

const failure = (code: string, message = /./) => ({
  kind: "failed",
  error: { code, message: expect.stringMatching(message) },
});

describe("the sandbox", () => {
  it("has nothing of the host, even for code that reaches the global object", async () => {
    const probe = "return [typeof process, typeof require, typeof fetch, typeof std, typeof os, typeof WebAssembly]";
    const outcome = await evaluate(`answer((() => 0).constructor("${probe}")())`);
    expect(outcome).toEqual({ kind: "answer", value: Array(6).fill("undefined") });
    expect(await evaluate("answer(process.env)")).toMatchObject(failure("plan_unsupported"));
    expect(await evaluate("try { (1).toLocaleString('!') } catch (e) { answer(e.stack) }")).toEqual({
      kind: "answer",
      value: expect.not.stringMatching(/node:|\.ts/),
    });
  });

  it("keeps one plan's changes from the next", async () => {
    await evaluate("Array.prototype.marked = true; x = 1");
    expect(await evaluate("answer([[].marked ?? null, typeof x])")).toEqual({
      kind: "answer",
      value: [null, "undefined"],
    });
  });

  it("stops a memory bomb, which the plan cannot catch", async () => {
    const text = "all = []\ntry { while (true) all.push(new Array(2e6).fill(0)) } catch {}\nanswer(1)";
    expect(await evaluate(text)).toMatchObject(failure("plan_memory"));
  });

  it.each(["function f(n) { return f(n + 1) }\nf(0)", "a = []\nfor (let i = 0; i < 1e5; i++) a = [a]\nanswer(a)"])(
    "reports deep recursion: %s",
    async (text) => {
      expect(await evaluate(text)).toMatchObject(failure("plan_error", /recursed too deeply/));
    },
  );

  it("stops an endless loop, while an innocent plan beside it finishes first and makes each call once", async () => {
    const ids: string[] = [];
    let runaway: ReturnType<typeof evaluate> | undefined;
    const innocent = start(async (call) => {
      ids.push(call.id);
      if (call.id === "b") runaway = evaluate("x = 1\ntry { while (true) {} } catch {}");
      return echo(call);
    });
    for (const statement of splitPlan("a = write(1)\nb = read(a)\nc = write(b + 1)\nanswer(c)"))
      innocent.push(statement);
    innocent.seal();
    expect(await innocent.outcome).toEqual({ kind: "answer", value: 2 });
    expect(await Promise.race([runaway, "still running"])).toBe("still running");
    expect(await runaway).toMatchObject(failure("plan_timeout", /^Line 2: /));
    expect(ids).toEqual(["a", "b", "c"]);
  });

  it("ends a loop that the engine cannot interrupt, and rebuilds a plan that was waiting in the same Worker", async () => {
    const ids: string[] = [];
    const waiting = start(async (call) => {
      ids.push(call.id);
      if (call.id === "b") {
        expect(await evaluate("a = Array(3e5).fill(1).map((_, i) => i)\nwhile (true) a.sort()")).toMatchObject(
          failure("plan_timeout"),
        );
      }
      return echo(call);
    });
    for (const statement of splitPlan("a = write(1)\nb = read(a)\nanswer(b)")) waiting.push(statement);
    waiting.seal();
    expect(await waiting.outcome).toEqual({ kind: "answer", value: 1 });
    expect(ids).toEqual(["a", "b"]);
  });

  it("runs 200 plans at once", async () => {
    const numbers = [...Array(200).keys()];
    const outcomes = await Promise.all(numbers.map((n) => evaluate(`a = read(${n})\nanswer(read(a))`)));
    expect(outcomes).toEqual(numbers.map((value) => ({ kind: "answer", value })));
  });

  it("maps over 2,000 calls at once", async () => {
    const { outcome, sizes } = await inWaves("x = [...Array(2000).keys()].map(n => read(n))\nanswer(x.at(-1))");
    expect({ outcome, sizes }).toEqual({ outcome: { kind: "answer", value: 1999 }, sizes: [2000] });
  });

  it("takes a result of 20 MB", async () => {
    const value = Array.from({ length: 200_000 }, (_, id) => ({ id, text: `é${"x".repeat(78)}` }));
    const outcome = await evaluate("rows = read()\nanswer(rows.filter(r => r.id % 2).length)", {
      call: async () => ({ value }),
    });
    expect(outcome).toEqual({ kind: "answer", value: 100_000 });
  });
});

describe("run_js", () => {
  const run = async (code: string, input?: unknown, signal = new AbortController().signal) =>
    runJsTools({} as Config)[0]?.run({ code, input }, { signal } as BuiltinContext);

  it("gives what the code returns, or else what it printed", async () => {
    expect(await run("console.log(1); const { a } = input; return await a.map(n => n * 2)", { a: [1, 2] })).toEqual([
      2, 4,
    ]);
    expect(await run("console.log('total', { n: 1 }); console.log(2)")).toBe('total {"n":1}\n2');
  });

  it.each([
    ["const a = 1\nreturn a.b.c", /^Line 2 of the code: TypeError/],
    ["\n\nreturn )", /^Line 3 of the code: SyntaxError/],
    ["return process.env", /process is not defined/],
    ["await new Promise(() => {})", /never settles/],
  ])("names the fault in %j", async (code, message) => {
    await expect(run(code)).rejects.toMatchObject({ code: "script_error", message: expect.stringMatching(message) });
  });

  it("stops when it is cancelled, and the sandbox carries on", async () => {
    await expect(run("for (;;) {}", null, AbortSignal.timeout(100))).rejects.toMatchObject({ name: "TimeoutError" });
    expect(await run("return 1")).toBe(1);
  });
});
