import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { connectTo, specNamed } from "./harness.ts";

const script = fileURLToPath(new URL("stdio-server.mjs", import.meta.url));
const serverOf = (era: string) => ({ command: process.execPath, args: [script, era] });

test.each(["old", "new"])(
  "a child of the %s protocol is reused, restarted after a crash, and ended on close",
  async (era) => {
    const mcp = connectTo({ s: serverOf(era) });
    expect((await mcp.list()).tools).toHaveLength(2);
    const first = await mcp.call("s.pid");
    expect(await mcp.call("s.pid")).toBe(first);

    await expect(mcp.call("s.crash")).rejects.toMatchObject({ code: "connection_lost", retryable: true });
    const second = (await mcp.call("s.pid")) as number;
    expect(second).not.toBe(first);

    await mcp.close();
    expect(() => process.kill(second, 0)).toThrow("ESRCH");
  },
);

test("a child that cannot start says why, without its secrets", async () => {
  const code = "console.error('bad key', process.env.KEY); process.exit(1)";
  const mcp = connectTo(
    {
      missing: { command: "./no-such-mcp-server" },
      broken: { command: process.execPath, args: ["-e", code], env: { KEY: { secret: "KEY" } } },
    },
    { KEY: "hush-hush" },
  );
  const { problems } = await mcp.list();
  expect(problems).toEqual([expect.stringContaining("ENOENT"), expect.stringContaining("bad key [secret]")]);
  await expect(mcp.call("missing.work")).rejects.toMatchObject({ code: "not_sent", retryable: true });
});

test("a child keeps the process alive for a call, and no longer", async () => {
  const program = `
    import { createMcpServers } from "${new URL("../../functions/execute/sources/mcp/servers.ts", import.meta.url)}";
    const servers = createMcpServers({ s: ${JSON.stringify(serverOf("new"))} }, async (text) => text);
    console.log(await servers.toolFor(${JSON.stringify(specNamed("s.pid"))}).run({}, { signal: new AbortController().signal }));`;
  const args = ["--import", "tsx", "--input-type=module", "-e", program];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 40_000 });
  expect(stdout).toMatch(/\d+/);
});
