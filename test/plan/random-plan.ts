type Names = { numbers: string[]; lists: string[]; objects: string[]; functions: string[] };
type Place = Names & { depth: number; inLoop: boolean; inFunction: boolean };

/** No row has this field. */
export const MISSPELT = "opz";

const OPENING = `n = 1
l = [2, 3]
o = { n: 5 }
rows = list()
table = { 1: 4, 2: 5 }
pattern = /1/g
date = new Date(5)
map = new Map([[2, o], [1, { n: 1 }]])
set = new Set([7n])`;

/**
 * Writes one or two plans that are also plain JavaScript, from a list of choices. The second carries on with the
 * variables of the first. Shorter lists give simpler plans.
 */
export function randomPlans(choices: number[]): string[] {
  let used = 0;
  let serial = 0;
  const roll = (sides: number) => (choices[used++] ?? 0) % sides;
  const pick = <T>(items: T[]) => items[roll(items.length)] as T;
  const fresh = () => `v${serial++}`;
  const inner = (place: Place, more: Partial<Place> = {}, ...numbers: string[]): Place => ({
    ...structuredClone(place),
    numbers: [...place.numbers, ...numbers, ...numbers],
    depth: place.depth + 1,
    ...more,
  });

  function number(place: Place): string {
    if (place.depth > 5) return pick(place.numbers);
    const deeper = inner(place);
    return pick([
      () => pick(place.numbers),
      () => String(roll(20)),
      () => `read(${number(deeper)})`,
      () => `read(${pick(place.numbers)})`,
      () => `read(${pick([...place.lists, ...place.objects])})`,
      () => `(${number(deeper)} + ${number(deeper)})`,
      () => `${pick(place.objects)}.n`,
      () => `${pick(place.lists)}.length`,
      () => (roll(3) ? `read({ a: ${number(deeper)}, b: ${number(deeper)} })` : `write(${number(deeper)})`),
      () => (place.functions.length ? `${pick(place.functions)}(${number(deeper)})` : "read(1)"),
      () => `${list(deeper)}.reduce((sum, item) => sum + ${number(inner(deeper, {}, "item"))}, 0)`,
      () => optional(deeper),
      () => stateful(deeper),
    ])();
  }

  function optional(place: Place): string {
    const field = roll(12) === 11 ? MISSPELT : "opt";
    const row = `rows[${roll(3)}]`;
    return pick([
      () => `rows.filter(row => row.${field} !== ${number(place)}).length`,
      () => `rows.map(row => read({ a: row.${field} }))[1]`,
      () => `(${row}.${field} ?? ${number(place)})`,
      () => `(({ ${field} }) => ${field} ? ${field} : ${number(place)})(${row})`,
      () => `(({ unit } = {}) => unit === 1 ? 2 : 3)(${pick(["", "{ unit: 1 }", "{}"])})`,
      () => `(found => found ? found + 1 : 0)(table[${number(place)}])`,
      () => `write({ a: ${row}.${field} })`,
    ])();
  }

  function stateful(place: Place): string {
    return pick([
      () => `Number(pattern.test(${number(place)} + "1"))`,
      () => "pattern.lastIndex",
      () => "map.values().next().value.n",
      () => `map.set(${number(place)}, { n: 2 }).size`,
      () => `Number(set.has(7n))`,
      () => `date.setTime(date.getTime() + ${number(place)})`,
      () => `Number(date > new Date(${number(place)}))`,
    ])();
  }

  function callback(place: Place, item = fresh()): string {
    const body = inner(place, { inLoop: false, inFunction: true }, item);
    return roll(2) ? `${item} => ${number(body)}` : `${item} => {\n${statements(body, 3)}\nreturn ${number(body)}\n}`;
  }

  function list(place: Place): string {
    const deeper = inner(place);
    if (place.depth > 3) return `${pick(place.lists)}.slice(0, 3)`;
    return pick([
      () => `${pick(place.lists)}.slice(-3)`,
      () => `[${number(deeper)}, ${number(deeper)}]`,
      () => `${list(deeper)}.map(${callback(deeper)})`,
      () => `${list(deeper)}.filter(${callback(deeper)})`,
    ])();
  }

  function collecting(place: Place): string {
    const item = fresh();
    const value = () => pick([`read(${item})`, `read(${item} + ${roll(9)})`, number(inner(place, {}, item))]);
    const change = () =>
      pick([
        () => `${pick(place.lists)}.push(${value()});`,
        () => `${pick(place.numbers)} += ${value()};`,
        () => `${pick(place.objects)}.n = ${value()};`,
        () => `${value()};`,
      ])();
    const body = roll(3) ? change() + change() : `try { ${change()} ${change()} } catch { ${change()} }`;
    return `[1, 2, ${roll(20)}].forEach(${item} => { ${body} })`;
  }

  function statement(place: Place): string {
    const declare = (kind: keyof Names, value: string) => {
      const name = fresh();
      place[kind].push(name);
      return `${place.depth === 0 && roll(2) ? "" : "let "}${name} = ${value}`;
    };
    const block = (more: Partial<Place> = {}, ...numbers: string[]) =>
      `{\n${statements(inner(place, more, ...numbers), 4)}\n}`;
    // JavaScript has no way to keep a jump in a finally block from cancelling an answer.
    const last = () => `{ (() => ${block({ inLoop: false, inFunction: true })})() }`;
    const item = fresh();
    const simple = [
      () => declare("numbers", `read(${number(place)})`),
      () => declare("numbers", number(place)),
      () => declare("lists", roll(3) ? list(place) : pick(place.lists)),
      () => declare("objects", roll(2) ? `{ n: ${number(place)}, list: ${pick(place.lists)} }` : pick(place.objects)),
      () => `write(${roll(2) ? number(place) : pick([...place.lists, ...place.objects])})`,
      () => `${pick(place.numbers)} ${pick(["=", "+="])} ${number(place)}`,
      () => `${pick(place.lists)}.push(${number(place)})`,
      () => `${pick(place.objects)}.n = ${number(place)}`,
      () => collecting(place),
    ];
    const leave = () =>
      pick([
        place.inLoop ? "break" : ";",
        place.inLoop ? "continue" : ";",
        "answer(n)",
        "fail('no')",
        place.inFunction ? "return 2" : "return n",
        "throw new Error('own')",
      ]);
    const compound = [
      () => `if (${number(place)} % 2) ${block()}\nelse ${block()}`,
      () => `if (${number(place)} % 4 === 1) ${place.inFunction && roll(2) ? "return 3" : leave()}`,
      () => `for (let ${item} of ${list(place)}) ${block({ inLoop: true }, item)}`,
      () => `try ${block()} catch (error) { l.push(error.status ?? error.name.length) }`,
      () => `try ${block()} catch ${block()} finally ${last()}`,
      () => `try ${block()} finally ${last()}`,
      () => `try { ${statement(inner(place))}\n${leave()} } finally { write(${number(place)}) }`,
      () => `try { write(rows[${roll(3)}].more.n) } catch { write(${number(place)}) }`,
      () =>
        `{ const ${item} = ${list(place)}.values(); n += read(${item}.next().value ?? 0) + read([...${item}]) + read([...${item}]) }`,
      () => `{ let ${item} = rows[${roll(3)}].opt; if (${item}) ${block({}, item)} }`,
      () => `${list(place)}.forEach(${callback(place)})`,
      () => declare("functions", callback(place)),
      () => `try { ${number(place)}; var ${item} = ${number(place)} } catch {}\nl.push(${item} ?? -1)`,
      () =>
        `[o, ${pick(place.objects)}, { n: 4 }].slice(${roll(2)}).forEach(${item} => { ${item}.n = read(${item}.n + ${number(place)}) })`,
    ];
    return pick(place.depth < 3 ? [...simple, ...compound] : simple)();
  }

  function statements(place: Place, most: number): string {
    const lines = Array.from({ length: 1 + roll(most) }, () => statement(place));
    return lines.map((line) => (/^[[(]/.test(line) ? `;${line}` : line) + pick(["", ";", " // A title"])).join("\n");
  }

  const top: Place = {
    numbers: ["n"],
    lists: ["l"],
    objects: ["o"],
    functions: [],
    depth: 0,
    inLoop: false,
    inFunction: false,
  };
  const bodies = [`${OPENING}\n${statements(top, 8)}`];
  // A function is not carried over.
  if (roll(2)) bodies.push(statements(Object.assign(top, { functions: [] }), 6));
  const ending = `answer([${[...top.numbers, ...top.lists, ...top.objects]}, date, [...map], pattern.lastIndex])`;
  return [...bodies.slice(0, -1), `${bodies.at(-1)}\n${ending}`];
}
