import { describe, expect, it } from "vitest";
import { splitPlan } from "../../shared/language/split.ts";
import { echo, inWaves, start } from "./harness.ts";

describe("which calls are in flight together", () => {
  it.each<[string, number[]]>([
    ["a = read(1)\nb = read(2)\nc = read(a)\nread(4)", [3, 1]],
    ["let a, b\na = read(1)\nb = read(2)", [2]],
    ["x = [1, 2, 3].map(n => read(n))\ny = [1, 2].flatMap(n => [read(n), read(n)])", [7]],
    ["await Promise.all([read(1), read(2)])\nx = { a: read(1), b: read(2) }", [4]],
    ["if (true) { const a = read(1); const b = read(2); read(a + b) }", [2, 1]],
    ["try { a = read(1); b = read(2) } catch {}", [2]],
    ["x = [1, 2].map(n => { r = read({ n }); s = read(r); return s })", [2, 2]],
    ["x = [1, 2].map(n => { const r = read({ n, l: [2, 1] }); r.n++; let t = 0; t += r.n; return read(t) })", [2, 2]],
    ["x = [1, 2].map(n => { const r = read({ l: [2, n] }); return r.l.sort()[0] })", [2]],
    ["function f(n) { return read(n) }\na = f(1)\nb = [2, 3].map(f)", [3]],
    ["a = read([2, 1])\nb = [...a].sort()\nc = a.reduce((s, n) => { s[n] = 1; return s }, {})\nd = read(1)", [2]],
    ["out = []; [1, 2, 3].forEach(n => out.push(read(n)))", [3]],
    ["t = 0; by = {}; [1, 2].forEach(n => { const r = read(n); t += r; by[n] = r })", [2]],
    ["rows = [{ n: 1 }, { n: 2 }]\nrows.forEach(row => { row.m = read(row.n) })", [2]],
    ["out = []; [1, 2].forEach(n => out.push(read(out.length)))", [1, 1]],
    ["out = []; same = { out }; [1, 2].forEach(n => out.push(read(same)))", [1, 1]],
    ["row = { n: 1 }; [row, row].forEach(r => { r.n = read(r.n + 1) })", [1, 1]],
    ["for (const n of [1, 2]) read(n)", [1, 1]],
    ["read(1); read(2); write(3); read(4); read(5)", [2, 1, 2]],
    ["x = [1, 2, 3].map(n => write(n))\nread(x); read(x)", [1, 1, 1, 2]],
    ["a = read(1); a = read(2); read(3)", [1, 1, 1]],
    ["a = read(1); if (a) throw new Error('Stop'); read(2)", [1]],
    ['read({ fail: "x" }); read(1); write(2); read(3)', [2]],
    ['[1, { fail: "x" }, 3].map(n => write(n))', [1, 1]],
  ])("%s", async (text, sizes) => {
    const found = await inWaves(text);
    expect(found.sizes).toEqual(sizes);
    if (!/fail|throw/.test(text)) expect(found.outcome.kind).toBe("summarize");
  });
});

describe("the meaning of a plan whose reads overlap", () => {
  it.each<[string, unknown]>([
    ["out = []; [1, 2, 3].forEach(n => out.push(read(n))); answer(out)", [1, 2, 3]],
    ['out = []; try { [1, { fail: "x" }, 3].forEach(n => out.push(read(n))) } catch {}; answer(out)', [1]],
    ['try { a = read({ fail: "x" }); b = read(2) } catch {}; answer(typeof b)', "undefined"],
    ['try { read(read({ fail: "first" }).x); read({ fail: "second" }) } catch (e) { answer(e.code) }', "first"],
    ["a = [1]; same = a; b = read([read(0), a.length]); same.push(2); answer(b)", [0, 1]],
    [
      't = 0; try { [1, { fail: "x" }].forEach(n => { const a = read(read(n)); t += read(5) }) } catch {}; answer(t)',
      5,
    ],
    ['try { read({ fail: "x" }); var b = read(2) } catch {}; answer(b ?? "unset")', "unset"],
    ["f = () => late; late = read(1); answer(f())", 1],
  ])("%s", async (text, value) => {
    expect((await inWaves(text)).outcome).toEqual({ kind: "answer", value });
  });
});

describe("steps", () => {
  it("are named after their variable or tool, with repeats and iterations numbered", async () => {
    const { calls } = await inWaves(`x = read(1)
      read(2); read(3)
      x = read(4)
      each = [1, 2].map(n => read(n))
      const [p, q] = await Promise.all([read(1), read(2)])
      for (const n of [1, 2]) { const w = write(n) }
      function f() { return weather(1) }
      own = f()`);
    const ids = "x read read#2 x#2 each[0] each[1] p q w[0] w[1] own/weather".split(" ");
    expect(calls.map(({ id }) => id).sort()).toEqual(ids.sort());
  });

  it("carry their line, arguments and title", async () => {
    const { calls } = await inWaves(
      '// Not a title\na = llm("Hi", { b: 1 }) // Greet\nb = read({\n  c: 1,\n}) // Look',
    );
    expect(calls).toEqual([
      { id: "a", tool: "llm", args: ["Hi", { b: 1 }], line: 2, title: "Greet" },
      { id: "b", tool: "read", args: [{ c: 1 }], line: 3, title: "Look" },
    ]);
  });

  it("start before the plan is sealed, while the outcome waits for the seal", async () => {
    const ids: string[] = [];
    const evaluation = start(async (call) => {
      ids.push(call.id);
      return echo(call);
    });
    let ended = false;
    void evaluation.outcome.then(() => (ended = true));
    for (const statement of splitPlan("a = read(1)\nb = read(a)\nanswer(b)")) evaluation.push(statement);
    await evaluation.idle();
    expect({ ids, ended }).toEqual({ ids: ["a", "b"], ended: false });
    evaluation.seal();
    expect(await evaluation.outcome).toEqual({ kind: "answer", value: 1 });
  });
});
