import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import pg from "pg";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { postgresTools } from "../../functions/execute/tools/postgres/index.ts";
import { probe } from "../../functions/execute/tools/postgres/probe.ts";
import { parseConfig } from "../../shared/config/config.ts";
import { toolContext } from "../support/tool-context.ts";
import { toolNamed } from "../web/servers.ts";
import { startPostgres } from "./postgres-server.ts";

let server: Awaited<ReturnType<typeof startPostgres>>;
let admin: pg.Client;

beforeAll(async () => {
  server = await startPostgres();
  admin = new pg.Client(server.url);
  await admin.connect();
  await admin.query(`
    CREATE TYPE state AS ENUM ('open', 'paid');
    CREATE TABLE customers (id int PRIMARY KEY, name text, date date, "Home Town" text);
    CREATE TABLE orders (
      id int PRIMARY KEY, customer int REFERENCES customers DEFERRABLE INITIALLY DEFERRED,
      total numeric(10, 2), state state, note text);
    CREATE TABLE salaries (pay int);
    CREATE FUNCTION clear_orders(int) RETURNS void LANGUAGE sql AS 'DELETE FROM orders';
    INSERT INTO customers VALUES (1, '张伟', '2026-03-01');
    ALTER ROLE postgres SET standard_conforming_strings = off`);
});
afterAll(async () => {
  await admin?.end();
  server?.stop();
});
beforeEach(() => admin.query("DELETE FROM orders; INSERT INTO orders VALUES (1, 1, 19.90)"));

const configWith = (extra = {}) => ({
  postgres: { url: server.url, read: ["customers"], write: ["orders"], ...extra },
});
const query = (sql: string, params?: unknown[], extra = {}, context = toolContext()) =>
  toolNamed(postgresTools, "db_query", configWith(extra)).run({ query: sql, params }, context);
const write = (statements: unknown[], extra = {}, context = toolContext()) =>
  toolNamed(postgresTools, "db_write", configWith(extra)).run({ statements }, context);
const insert = (id: number, customer = 1) => ({ query: "INSERT INTO orders VALUES ($1, $2)", params: [id, customer] });
const orderIds = async () => (await admin.query("SELECT id FROM orders ORDER BY id")).rows.map(({ id }) => id);

/** Passes traffic to the database, and hangs up on the client as soon as it has passed on `marker`. */
async function droppingAfter(marker: string) {
  const proxy = createServer((client) => {
    const upstream = connect(server.port, "127.0.0.1").on("error", () => {});
    upstream.pipe(client.on("error", () => {}));
    client.on("data", (chunk) => {
      if (!chunk.includes(marker)) return void upstream.write(chunk);
      upstream.end(chunk);
      client.destroy();
    });
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  return server.url.replace(String(server.port), String((proxy.address() as AddressInfo).port));
}

test("a read gives numbers as numbers, dates as written, and keeps columns that share a name", async () => {
  const result = await query(
    `SELECT o.id, c.id, c.name, c.date, o.total, count(*) OVER (), 9007199254740993 AS big, 'NaN'::float8 AS nan,
       timestamp '2026-03-01 23:30' AS at, ARRAY[1.5, NULL] AS list, '{"a":1}'::jsonb AS data, true AS yes
     FROM orders o JOIN customers c ON c.id = o.customer WHERE c.name = $1`,
    ["张伟"],
  );
  expect(result.rows).toEqual([
    {
      id: 1,
      id_2: 1,
      name: "张伟",
      date: "2026-03-01",
      total: 19.9,
      count: 1,
      big: "9007199254740993",
      nan: "NaN",
      at: "2026-03-01 23:30:00",
      list: [1.5, null],
      data: { a: 1 },
      yes: true,
    },
  ]);
});

test("no digit of a stored decimal or of a long id in JSON is lost, and an average is a number", async () => {
  const json = `'{"id": 1844674407370955161, "n": 1.5}'`;
  const { rows } = await query(`SELECT ${json}::json AS a, ARRAY[${json}::jsonb] AS b, 10 / 3.0 AS third,
    1.000000000000000001::numeric(38, 18) AS wei, 1200.50::numeric(38, 18) AS plain, 0::numeric(9, 2) AS zero`);
  const exact = { id: "1844674407370955161", n: 1.5 };
  expect(rows).toEqual([{ a: exact, b: [exact], third: 10 / 3, wei: "1.000000000000000001", plain: 1200.5, zero: 0 }]);
});

test("the planner sees the allowed tables with their columns, and no others", async () => {
  const briefing = await toolNamed(postgresTools, "db_query", configWith()).briefing?.(toolContext());
  expect(briefing?.split("\n").slice(1)).toEqual([
    'customers(id integer key, name text, date date, "Home Town" text)',
    "orders(id integer key, customer integer references customers, total numeric(10,2), state enum('open', 'paid'), note text) -- db_write may change it",
  ]);
});

test("a read cannot write, even through a listed function", async () => {
  const attempt = query("SELECT clear_orders(1)", [], { functions: ["clear_orders"] });
  await expect(attempt).rejects.toThrow("read-only transaction");
  expect(await orderIds()).toEqual([1]);
});

test.each(["SELECT (0.01).pg_sleep", "SELECT n.clear_orders FROM generate_series(1, 1) n"])(
  "a function written as a field is refused: %s",
  async (sql) => {
    await expect(write([{ query: sql }])).rejects.toMatchObject({ code: "statement_refused" });
    expect(await orderIds()).toEqual([1]);
  },
);

test("the server reads backslashes as the parser did, whatever the role's settings", async () => {
  expect((await query("SELECT 'a\\' AS text")).rows).toEqual([{ text: "a\\" }]);
});

test("a result past the row or byte limit is refused, not cut short", async () => {
  expect((await query("SELECT generate_series(1, 5)", [], { maxRows: 5 })).rowCount).toBe(5);
  await expect(query("SELECT generate_series(1, 1000000000)")).rejects.toThrow("10000 rows");
  await expect(query("SELECT repeat('x', 30000000)")).rejects.toThrow("20 MB");
  const returning = { query: "INSERT INTO orders SELECT generate_series(2, 9) RETURNING id" };
  await expect(write([returning], { maxRows: 5 })).rejects.toMatchObject({ code: "too_large" });
  expect(await orderIds()).toEqual([1]);
});

const ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n";

test("a slow statement is stopped", async () => {
  await expect(query(ENDLESS, [], { statementTimeoutMs: 200 })).rejects.toMatchObject({
    code: "too_slow",
    retryable: false,
  });
});

test("an aborted write saves nothing", async () => {
  const context = toolContext({ signal: AbortSignal.timeout(300) });
  await expect(write([insert(2), { query: ENDLESS }], { statementTimeoutMs: 1000 }, context)).rejects.toThrow();
  expect(await orderIds()).toEqual([1]);
});

test("statements commit together, and hostile parameters stay text", async () => {
  const note = "'); DELETE FROM orders; --";
  const update = { query: "UPDATE orders SET note = $1 WHERE id = ANY($2) RETURNING note", params: [note, [2]] };
  const { results } = await write([insert(2), update]);
  expect(results).toMatchObject([{ rowCount: 1 }, { rowCount: 1, rows: [{ note }] }]);
  expect(await orderIds()).toEqual([1, 2]);
});

test.each([
  ["a later statement", insert(1)],
  ["a constraint checked at COMMIT", insert(3, 404)],
])("statements roll back together when %s fails", async (_what, failing) => {
  await expect(write([insert(2), failing])).rejects.toMatchObject({ code: "sql_error", retryable: false });
  expect(await orderIds()).toEqual([1]);
});

test("a connection lost before COMMIT is safe to retry", async () => {
  const url = await droppingAfter("INSERT");
  await expect(write([insert(2)], { url })).rejects.toMatchObject({ code: "not_sent", retryable: true });
  expect(await orderIds()).toEqual([1]);
});

test("a COMMIT whose reply is lost has an unknown outcome", async () => {
  const url = await droppingAfter("COMMIT");
  await expect(write([insert(2)], { url })).rejects.toMatchObject({ code: "connection_lost" });
  await expect.poll(orderIds).toEqual([1, 2]);
});

test("the probe names a missing table or a wrong database", async () => {
  const check = (extra = {}) => probe(parseConfig(configWith(extra)), toolContext().reveal);
  expect(await check()).toContain("2 allowed tables");
  await expect(check({ read: ["custmers"] })).rejects.toThrow("no table for custmers");
  await expect(check({ url: `${server.url}x` })).rejects.toThrow("Check the postgres.url setting");
});
