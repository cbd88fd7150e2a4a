import { describe, expect, it } from "vitest";
import { evaluate, inWaves } from "./harness.ts";

describe("what a plan can say", () => {
  it.each<[string, unknown]>([
    [
      "const { a, b: [c], d = 4, ...rest } = await read({ a: 1, b: [2], e: 5 })\nanswer([a, c, d, rest])",
      [1, 2, 4, { e: 5 }],
    ],
    ["const [a, b] = await Promise.all([read(1), read(2)])\nreturn a + b", 3],
    ["answer(await Promise.all([1, 2].map(async n => (await read({ n })).n * 2)))", [2, 4]],
    ["answer([1, 2].map(n => await read(n)))", [1, 2]],
    ["answer(read(read({ a: read(3) }).a))", 3],
    ['answer([tools["odd name"](1), crm.find(2), tools.crm.find(3), tools["re" + "ad"](4)])', [1, 2, 3, 4]],
    ['结果 = 查询({ 城市: "上海" })\nanswer(`${结果.城市}`)', "上海"],
    ["weather = weather(1)\nagain = weather(2)\ncrm = crm.find(3)\nanswer([weather, again, crm])", [1, 2, 3]],
    ["if (true) { const weather = weather(1); const answer = weather + 1; answer(answer) }", 2],
    ['answer(["a", "b"].map(weather))', ["a", "b"]],
    ["console.log(params.nothing)\nanswer(params.id)", 7],
    ["for (const n of [1, 2, 3]) { try { if (read(n) > 1) answer(n) } catch {} finally { if (n > 1) write(0) } }", 2],
    ["x = double(2)\nfunction double(n) { return read(n) * 2 }\nanswer(x)", 4],
    ["async function main() { answer(await read(1)) }\nmain().catch(console.error)", 1],
    ["(async () => { const a = await read(1); answer(a) })()", 1],
    ["const apply = (f, n) => f(n) + 1\nanswer(apply(n => read(n), 1))", 2],
    ["const api = { get(n) { return read(n) } }\nanswer(api.get(5))", 5],
    ["const f = function down(n) { return n ? read(n) + down(n - 1) : 0 }\nanswer(f(3))", 6],
    [
      "const f = (a, { b } = { b: 2 }, ...c) => [a, b, c]\nanswer([f(1), f(1, { b: 3 }, 4)])",
      [
        [1, 2, []],
        [1, 3, [4]],
      ],
    ],
    [
      "n = [1, 2, 3]\nanswer([n.filter(i => read(i) > 1), n.find(i => read(i) > 1), n.findLastIndex(i => read(i) < 3), n.some(i => read(i) > 3), n.every(i => read(i)), n.reduce((s, i) => s + read(i)), n.flatMap(i => read([i, i]))])",
      [[2, 3], 2, 1, false, true, 6, [1, 1, 2, 2, 3, 3]],
    ],
    ["answer(Array.from({ length: 2 }, (_, i) => read(i)))", [0, 1]],
    ['out = []\nnew Map([["a", 1]]).forEach((v, k) => out.push(read(k + v)))\nanswer(out)', ["a1"]],
    [
      'try { read({ fail: "denied" }) } catch (e) { answer([e instanceof Error, e.code, e.message]) }',
      [true, "denied", "It broke."],
    ],
    ['answer([read({ fail: "x" }).catch(e => e.code), read(1).then(n => n + 1)])', ["x", 2]],
    [
      'r = await Promise.allSettled([read(1), ...[{ fail: "x" }].map(a => read(a))])\nanswer(r.map(s => s.value ?? s.reason.code))',
      [1, "x"],
    ],
    [
      "outer: for (let i = 0; i < 3; i++) { for (const j in [0, 1]) { if (read(i) < 2) continue outer; answer(i + j) } }",
      "20",
    ],
    [
      'switch (read(2)) { case 1: x = "a"; break; case 2: const y = "b"; x = y; break; default: x = "c" }\nanswer(x)',
      "b",
    ],
    ["let n = 0\ndo n++\nwhile (read(n) < 3)\nanswer(n)", 3],
    ["fs = []\nfor (let i = 0; i < 2; i++) fs.push(() => i)\nanswer(fs.map(f => f()))", [0, 1]],
    [
      "r = read({})\nanswer([r.a?.b.c, r.list?.map(n => read(n)), r.f?.(), read([1])?.map(n => read(n))])",
      [null, null, null, [1]],
    ],
    ["answer(`${{ a: 1 }} ${[{ b: 2 }]} ${[1, 2]} ` + { c: 3 })", '{"a":1} {"b":2} 1,2 {"c":3}'],
    ["answer([new Set([1]), new Map([['a', 1]]), structuredClone({ a: [1] })])", [[1], { a: 1 }, { a: [1] }]],
    [
      'answer([(1234567.891).toLocaleString(), (5).toLocaleString("en-US", { style: "currency", currency: "USD" }), new Intl.NumberFormat("de-DE").format(1234.5), ["b", "A", "C"].sort((a, b) => a.localeCompare(b))])',
      ["1,234,567.891", "$5.00", "1.234,5", ["A", "b", "C"]],
    ],
    [
      "answer([new Date().toISOString(), new Date().getHours(), new Date().toLocaleDateString()])",
      ["2026-03-04T05:06:07.000Z", 5, "3/4/2026"],
    ],
    [
      "answer([typeof nothing, /a(b)/.exec('ab')[1], 2 ** -1, (-2) ** 2, 1..toFixed(1)])",
      ["undefined", "b", 0.5, 4, "1.0"],
    ],
  ])("%s", async (text, value) => {
    expect(await evaluate(text, { params: { id: 7 } })).toEqual({ kind: "answer", value });
  });

  it("summarizes its variables, in the plan's order, when it has no answer", async () => {
    const { outcome } = await inWaves("a = read(1)\nb = read(2)\nf = () => 1");
    expect(JSON.stringify(outcome)).toContain('{"a":1,"b":2}');
    expect(outcome).toMatchObject({ kind: "summarize", explicit: false, variables: { a: 1, b: 2 } });
  });

  it("ends at summarize", async () => {
    const { outcome, calls } = await inWaves("a = read(1)\nif (a) summarize({ a })\nwrite(2)");
    expect(outcome).toEqual({ kind: "summarize", explicit: true, values: { a: 1 }, variables: { a: 1 } });
    expect(calls).toHaveLength(1);
  });

  it("reads an earlier plan's variables, or declares them afresh", async () => {
    const outcome = await evaluate("c = read(a + b)\nconst b = read(5)\nanswer([b, c])", { variables: { a: 1, b: 2 } });
    expect(outcome).toEqual({ kind: "answer", value: [5, 3] });
  });
});

describe("errors", () => {
  it.each([
    [
      "r = read({ name: 1, age: 2 })\n\nanswer(r.nmae)",
      "missing_field",
      /^Line 3: r has no field "nmae"\. Its fields are: name, age\./,
    ],
    ["const { nmae } = read({ name: 1 })", "missing_field", /^Line 1: .*"nmae".*: name\./],
    ["read([{ a: 1 }]).map(({ b }) => b)", "missing_field", /"b".*: a\./],
    ["r = read({ rows: [] })\nr.map(x => x)", "missing_field", /^Line 2: r has no method "map"\. Its fields are: rows/],
    ["r = read({ rows: [] })\nfor (const x of r) {}", "missing_field", /^Line 2: r is not a list/],
    ["r = read([])\nanswer(`${r[0]}`)", "missing_field", /r has no item 0\. It is an array of 0 items/],
    [
      "r = read({ columns: ['a'], rows: [] })\nanswer(r[0].a)",
      "missing_field",
      /no field "0".* The list is r\.rows\.$/,
    ],
    ["t = {}\nt.n += 1", "missing_field", /^Line 2: t has no field "n"/],
    ["total = 1\nanswer(totl)", "plan_error", /^Line 2: totl is not defined\. Did you mean total/],
    ["a = 1\nif (a) {\n  JSON.parse('{')\n}", "plan_error", /^Line 3: /],
    ["\nthrow 'No stock'", "plan_error", /^Line 2: No stock$/],
    ["write({ amount: Number('x') })", "plan_error", /"amount" is NaN/],
    ["\nwether(1)", "unknown_tool", /^Line 2: .*wether.*weather/],
    ["x = Math.random()", "plan_unsupported", /^Line 1: Math\.random/],
    ["x = [2, 1].sort((a, b) => read(a) - b)", "plan_unsupported", /^Line 1: .*sort.*map/],
  ])("%s", async (text, code, message) => {
    expect(await evaluate(text)).toMatchObject({
      kind: "failed",
      error: { code, message: expect.stringMatching(message) },
    });
  });

  it("lets a guard read a missing field", async () => {
    const guards =
      "r.a ?? 1, r.a || 1, r?.a, r.a?.b, !r.a, r.a ? 0 : 1, r.a && 0, typeof r.a, r.a == null, r.a !== undefined";
    const text = `r = read({})\nfirst = [][0]\nif (r.a || first) answer(0)\nx = [${guards}, Array.isArray(r.a), [r].filter(i => i.a)]\nanswer(1)`;
    expect(await evaluate(text)).toEqual({ kind: "answer", value: 1 });
  });

  it("keeps the code and id of a call that fails, and what other reads found", async () => {
    expect(await evaluate('a = read({ fail: "denied" })\nb = read(a)\nc = read(3)')).toEqual({
      kind: "failed",
      error: { code: "denied", message: "Line 1: read failed: It broke." },
      callId: "a",
      variables: { c: 3 },
    });
  });
});
