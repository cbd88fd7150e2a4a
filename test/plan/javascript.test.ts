import { describe, expect, it } from "vitest";
import { plan, spy, startErrand, textOf } from "../support/stack.ts";

const ID = "1844674407370955161";

async function setUp(more = [], options = {}) {
  const write = spy("write", "write", () => ({ ok: true }));
  const tools = [
    write,
    spy("rows", "read", () => [{ id: 1 }, { id: 2, deleted: true, note: "x" }, { id: 3 }]),
    spy("user", "read", ({ id = 1 }) => ({ id, email: "a@example.com", ...(id === 2 && { admin: true }) })),
    spy("declared", "read", () => ({ id: 1 }), {
      returns: { type: "object", properties: { id: { type: "number" }, deleted: { type: "boolean" } } },
    }),
    spy("page", "read", ({ cursor }) => (cursor ? { items: [2] } : { items: [1], next: "b" })),
    spy("tweet", "read", () => ({ id: ID })),
    ...more,
  ];
  const errand = await startErrand({ tools, permissions: { write: "auto" } }, options);
  return { errand, writes: write.calls, run: (text) => errand.client.run({ plan: text }) };
}

it("runs code that is right as JavaScript does", async () => {
  const { run } = await setUp();
  const cases: [string, unknown][] = [
    ["answer(new Map([[1, 2]]).values().next().value)", 2],
    ["h = { filter: x => x, test: x => x }\nanswer([[0, 1].filter(n => n), /a/.test('a'), h.test(3)])", [[1], true, 3]],
    ["h = { map: x => x }\nanswer([1, 2].map(id => user({ id }).id))", [1, 2]],
    [
      "let cursor, all = []\ndo { p = page({ cursor }); all.push(...p.items); cursor = p.next } while (cursor)\nanswer(all)",
      [1, 2],
    ],
    ["const { items, next } = page({ cursor: 'b' })\nanswer(next ? [] : items)", [2]],
    [
      "by = {}\nfor (const k of ['a', 'a']) { const g = by[k]; if (g) g.push(1); else by[k] = [0] }\nanswer(by)",
      { a: [0, 1] },
    ],
    ["function f({ unit } = {}) { return unit === 'F' }\nanswer([f(), f({ unit: 'F' }), f({})])", [false, true, false]],
    ["answer(rows({}).filter(r => r.deleted !== true).map(r => r.id))", [1, 3]],
    ["answer(rows({}).map(r => ({ note: r.note })))", [{}, { note: "x" }, {}]],
    ["users = [1, 2].map(id => user({ id }))\nanswer(users.filter(u => u.admin === true).length)", 1],
    ["answer([declared({}).deleted === true])", [false]],
    ["re = /a/g\nfirst = re.test(user({}).email[0])\nsecond = re.test('a')\nanswer([first, second])", [true, false]],
    ["it = [1, 2].values()\na = [user({}).id, ...it]\nb = [...it]\nanswer([a, b])", [[1, 1, 2], []]],
    [
      "answer(['0000-00-00', '2024-13-01', '2024-03-05 10:00'].map(s => new Date(s).toJSON()))",
      [null, null, "2024-03-05T10:00:00.000Z"],
    ],
    ["try { user({}).address.city } catch (e) { answer([e instanceof TypeError, e.status === 404]) }", [true, false]],
    ["answer(rows({}).map(r => (r.owner ?? {}).name === 'x'))", [false, false, false]],
    ["f = (o = {}) => [o.a, o.b === 1]\nanswer(f({ a: 2 }))", [2, false]],
    ["seen = { a: true }\nanswer(['a', 'b'].filter(k => seen[k] !== true))", ["b"]],
    ["u = user({})\nanswer(Object.keys(user({ id: 2 })).filter(k => u[k] !== true).length)", 3],
    [
      "a = 9999999999999999999\nb = 10000000000000000000\nanswer([a < b, a <= b, a > b, a >= b])",
      [true, true, false, false],
    ],
    [
      "d = new Date('2024-03-05')\nanswer([d instanceof Date, d.constructor.name, +d === Date.UTC(2024, 2, 5)])",
      [true, "Date", true],
    ],
    ["n = 0\nArray(3).forEach(() => { n += user({}).id })\nanswer(n)", 0],
    [
      `answer([${ID}, -${ID}, tweet({}).id === ${ID}, BigInt(${ID}) + 1n, JSON.parse('[${ID}]')])`,
      [ID, `-${ID}`, true, "1844674407370955162", [ID]],
    ],
  ];
  for (const [text, result] of cases) {
    const task = await run(text);
    expect([text, task.error, task.result]).toEqual([text, undefined, result]);
  }
});

it("stops before a misspelt field or a changed value gets anywhere, whatever the plan catches", async () => {
  const { run, writes } = await setUp();
  const cases = {
    missing_field: [
      "const e = user({}).emial; write({ to: e })",
      "const { emial } = user({}); if (!emial) console.log(1); write({ emial })",
      "const f = ({ emial } = {}) => write({ emial }); f(user({}))",
      "const f = ({ emial } = {}) => write({ emial }); f({ email: 1 })",
      "const f = to => write({ to }); f(user({}).emial)",
      "write({ rows: rows({}).filter(r => r.deletd !== true) })",
      "const k = 'deletd'; write({ rows: rows({}).filter(r => r[k] !== true) })",
      "const by = k => (a, b) => a[k] < b[k] ? -1 : 1; write(rows({}).map(r => ({ ...r })).sort(by('idd')))",
      "const u = user({}); for (const k of ['emial']) if (u[k] !== 'x') write({})",
      "const u = user({}); write({ text: 'id,emial'.split(',').map(k => u[k]).join() })",
      "const f = (o = {}) => write({ to: o.emial }); f({ email: 1 })",
      "const f = (o = {}) => { const { emial } = o; write({ emial }) }; f({ email: 1 })",
      "const o = params.o ?? {}; o.email = 1; write({ to: o.emial })",
      "const note = r => r.note; let text = ''; text += note(rows({})[0]); write({ text })",
      "const note = r => r.note; write({ text: String(note(rows({})[0])) })",
      "write({ to: { a: 1 }[user({}).email] })",
      "rows({}).forEach(r => write({ text: `${r.note}` }))",
      "const note = r => r.note; write({ text: 'Note: ' + note(rows({})[0]) })",
    ],
    plan_error: [
      "write({ amount: 0 / 0 })",
      "write({ at: new Date('0000-00-00') })",
      "answer({ mean: 1 / 0 })",
      "write({ id: Number(tweet({}).id) })",
      "write({ url: `/t/${Math.max(tweet({}).id, 1)}` })",
      "write({ id: tweet({}).id + 1 })",
      "write({ sum: [tweet({}).id, tweet({}).id].reduce((a, b) => a + b) })",
      `write({ shard: "${ID}" % 16 })`,
    ],
  };
  for (const [code, texts] of Object.entries(cases)) {
    for (const text of texts) {
      const task = await run(`try { ${text} } catch { write({ caught: true }) } finally { write({ last: true }) }`);
      expect([text, task.error?.code]).toEqual([text, code]);
    }
  }
  const task = await run("to = user({}).emial\nwrite({ charge: 5 })\nwrite({ to })");
  expect(task.error.message).toMatch(/^Line 1: .*"emial".*email/);
  expect(writes).toEqual([]);
});

it.each([
  "for (let i = 0; i < 3; i++) { try { const w = write({ amount: 50 }).warning; break } catch {} }",
  "for (let i = 0; i < 3; i++) { try { answer(`${write({ amount: 50 }).warning}`) } catch {} }",
  "await Promise.allSettled([1, 2, 3].map(() => write({ amount: 50 }).warning))",
  "[1, 2].forEach(() => write({ amount: 50 }).then(w => w.warning).catch(() => 0).finally(() => write({})))",
])("writes once in %s", async (text) => {
  const { run, writes } = await setUp();
  await run(text);
  expect(writes).toEqual([{ amount: 50 }]);
});

it.each([
  ["answer(1)", { status: "succeeded", result: 1 }],
  ["return 1", { status: "succeeded", result: 1 }],
  ["[1].forEach(() => fail('No stock.'))", { status: "failed", error: { code: "gave_up", message: "No stock." } }],
])("runs finally but not catch after %s", async (ending, outcome) => {
  const { run, writes } = await setUp();
  const text = `try { ${ending} } catch { write({ caught: true }) } finally { write({ unlock: true }) }\nwrite({})`;
  expect(await run(text)).toMatchObject(outcome);
  expect(writes).toEqual([{ unlock: true }]);
});

describe("fail", () => {
  it("gives way to the plan's own function, even one declared later", async () => {
    const { run } = await setUp();
    expect((await run("x = fail(1)\nfunction fail(n) { return n + 1 }\nanswer(x)")).result).toBe(2);
  });

  it("is told to the model, unless a tool has that name", async () => {
    const plain = await setUp([], { model: ["Hello."] });
    await plain.errand.client.run({ input: "go", mode: "plan" });
    expect(textOf(plain.errand.requests[0])).toContain("fail(reason)");

    const { errand } = await setUp([spy("fail", "read", () => 7)], { model: [plan("answer(fail({}))")] });
    expect((await errand.client.run({ input: "go", mode: "plan" })).result).toBe(7);
    expect(textOf(errand.requests[0])).not.toContain("fail(reason)");
  });
});

describe("a later plan", () => {
  it("gets the values of a summary with their types", async () => {
    const first = plan("values = new Set()", "summarize({ due: new Date(5), f: x => x })");
    const { errand } = await setUp([], { model: [first, plan("answer([values.due < new Date(6)])")] });
    expect((await errand.client.run({ input: "go", mode: "plan" })).result).toEqual([true]);
  });

  it("gets variables with their types, through any number of plans", async () => {
    const first = plan(
      "due = new Date(5); o = { n: NaN, u: undefined, big: 2n, re: /a/gi }; same = o; o.re.test('a')",
      "m = new Map([[2, new Set([due])], [1, null]]); user({}).emial.length",
    );
    const last = plan(
      "same.x = 1",
      "answer([due < new Date(6), [...m.keys()], m.get(2).has(due), Number.isNaN(o.n), 'u' in o, typeof o.big, o.re.lastIndex, o.x])",
    );
    const { errand } = await setUp([], { model: [first, plan("other = rows({})"), last] });
    const task = await errand.client.run({ input: "go", mode: "plan" });
    expect(task.result).toEqual([true, [2, 1], true, true, true, "bigint", 1, 1]);
    expect(textOf(errand.requests[2])).toContain("1970-01-01T00:00:00.005Z");
  });

  it("is stopped by a variable that could not be carried", async () => {
    const model = [plan("x = user({})", "x = { f: () => 1 }"), plan("write({ x })"), "Sorry."];
    const { errand, writes } = await setUp([], { model });
    await errand.client.run({ input: "go", mode: "plan" });
    expect(textOf(errand.requests[2])).toContain("x was not kept");
    expect(writes).toEqual([]);
  });
});
