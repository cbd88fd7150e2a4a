import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { describePending } from "../../clients/cli/tasks/pending.ts";
import { Journal } from "../../shared/store/journal.ts";
import { spy, startErrand } from "../support/stack.ts";
import { startHttp } from "../triggers/servers.ts";
import { AS_TERMINAL, errandIn, folderWith, pointedAt } from "./harness.ts";

vi.setConfig({ testTimeout: 180_000 });

const BUGGY_CONFIG = `import { total } from "./total.ts";
const tool = { description: "A tool.", effect: "read", run: () => 1 };
export default {
  secrets: ["PIN"],
  tools: [
    { ...tool, name: "sum", run: async (_args, { secret }) => total(await secret("PIN")) },
    { ...tool, name: "checked", check: (args) => args.no.such },
    { ...tool, name: "guarded" },
  ],
  permissions: { guarded: ({ args }) => args.no.such },
};`;

test("a bug in a tool, a check or a permission is shown once, at the user's own line, with no secret", async () => {
  const folder = await folderWith({
    "errand.config.ts": BUGGY_CONFIG,
    "total.ts": "type Pin = string;\n\nexport function total(pin: Pin) {\n  throw new TypeError(`Bad ${pin}`);\n}",
    "p.js": "for (const n of [1, 2]) try { sum({ n }) } catch {}\ntry { checked({}) } catch {}\nguarded({})",
  });
  const errand = errandIn(folder, { PIN: "one-two-three" });
  const { stderr } = await errand("run", "--plan", "p.js");
  for (const place of ["total.ts:4:", "errand.config.ts:6:", "errand.config.ts:7:", "errand.config.ts:10:"])
    expect(stderr.split(join(folder, place))).toHaveLength(2);
  expect(stderr).not.toMatch(/one-two-three|node:internal|attempt/);

  const dev = errand.start("dev", "--port", "0");
  await dev.says("Errand is running");
  await errand("run", "--plan", "p.js");
  await dev.says(`\n    at total (${join(folder, "total.ts:4:")}`);
  expect(dev.output.stderr).not.toContain("one-two-three");
});

test("a failed task's account is printed beside its error, and a cancelled task's own message", async () => {
  const errand = await startErrand({ tools: [spy("pay", "write")] });
  const cli = errandIn(await folderWith(), pointedAt(errand));
  for (const [status, code] of [
    ["failed", "incomplete"],
    ["cancelled", "cancelled"],
  ]) {
    const { id } = await errand.client.run({ plan: "pay({})" });
    await (await Journal.open(errand.stack.services, id)).append(() => [
      { type: "answered", answer: { json: "I could not pay." } },
      { type: "finished", status, error: { code, message: "pay may have happened." } },
    ]);
    const stderr = expect.stringContaining("error: pay may have happened.");
    expect(await cli("follow", id)).toEqual({ code: 1, stdout: "I could not pay.\n", stderr });
    if (status === "cancelled") expect((await cli("cancel", id)).stdout).toContain("pay may have happened.");
  }
  expect((await cli("list", "--limit", "1")).stderr).toContain("higher --limit");
});

test("a why keeps its lines", () => {
  const why = "Ana denied this: it was paid.\nBo denied this: ask Ana.";
  expect(describePending({ kind: "approval", tool: "pay", why })).toContain(why);
});

test("an output that is refused is shown with its item, and can be mended at the prompt", async () => {
  const pay = spy("pay", "write", () => new Promise(() => {}), { timeoutMs: 200 });
  const errand = await startErrand({ tools: [pay], permissions: { pay: "auto" } });
  const { id } = await errand.client.run({ plan: "answer(pay({}).id)" });
  const proxy = await startHttp(async ({ url, body }, response) => {
    const error = { code: "bad_request", message: "id must be 12." };
    if (body && !body.includes('"id":12')) return response.writeHead(400).end(JSON.stringify({ error }));
    const reply = await errand.fetch(url, body ? { method: "POST", body } : {});
    response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") });
    for await (const chunk of reply.body) response.write(chunk);
  });
  const env = { ...pointedAt(errand), ERRAND_URL: proxy.url };
  const folder = await folderWith();
  expect(await errandIn(folder, env)("resolve", id, "--done", "--result", "{}")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/pay\(.*still waits.*id must be 12/s),
  });

  const run = errandIn(folder, { ...env, ...AS_TERMINAL }).start("follow", id);
  const backspace = "\x7f";
  for (const [prompt, keys] of [
    ["[d]id happen", "d"],
    ["What it returned", '{"id":1}'],
    ["id must be 12", "d"],
    ['{"id":1}', `${backspace}2}`],
  ]) {
    await run.says(prompt);
    run.output.stderr = "";
    run.child.stdin.write(`${keys}\r`);
  }
  expect(await run.ended).toMatchObject({ code: 0, stdout: "12\n" });
});

test("a plan in an encoding that would have to be guessed is refused", async () => {
  const folder = await folderWith({ "p.js": Buffer.from('answer("Caf\xe9 cr\xe8me")', "latin1") });
  expect(await errandIn(folder)("run", "--plan", "p.js")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Save it as UTF-8"),
  });
});
