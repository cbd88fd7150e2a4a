import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { chromium } from "playwright-core";
import { ErrandClient } from "../../../clients/client.ts";
import { type Project, writeProject } from "./work.ts";

export type Rig = Awaited<ReturnType<typeof startRig>>;

const BIN = fileURLToPath(new URL("../../../bin/errand.js", import.meta.url));
const KEY = "benchmark-key-benchmark-key";

/** A real `errand dev` in a process of its own, and each way to reach it. */
export async function startRig(project: Project, modelUrl: string) {
  const folder = await mkdtemp(join(tmpdir(), "errand-bench-"));
  writeProject(folder, project);
  const env = { OPENAI_BASE_URL: modelUrl, ERRAND_MODEL: "scripted", ERRAND_API_KEY: KEY };
  const dev = spawn(process.execPath, [BIN, "dev", "--port", "0"], {
    cwd: folder,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(dev, "exit");
  const url = /http:\/\/[\d.:]+/.exec(String((await Promise.race([once(dev.stdout, "data"), exited]))[0]))?.[0];
  if (!url) throw new Error("errand dev did not start.");
  dev.stdout.resume();

  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
  const page = await browser.newPage({ reducedMotion: "reduce" });
  page.setDefaultTimeout(300_000);
  await page.goto(`${url}/#key=${KEY}`);
  await page.locator(".shell").waitFor();

  return {
    folder,
    client: new ErrandClient({ url, key: KEY }),
    command: (...words: string[]) =>
      promisify(execFile)(process.execPath, [BIN, ...words], { cwd: folder, env, maxBuffer: 2 ** 30 }),
    /** Loads a page afresh, until it shows `selector`. It is then left, so that it polls during no other timing. */
    async visit(path: string, selector: string): Promise<void> {
      await page.goto(`${url}/#/${path}`);
      await page.locator(selector).first().waitFor();
      await page.goto("about:blank");
    },
    /** Hands an event to the events function, with the S3 objects that it will ask for. Gives the tasks' ids. */
    async deliver(event: object, objects: Record<string, string> = {}): Promise<string[]> {
      const body = new FormData();
      body.append("event", JSON.stringify(event));
      for (const [address, content] of Object.entries(objects)) {
        body.append("url", address);
        body.append("content", new Blob([content]));
      }
      const headers = { authorization: `Bearer ${KEY}` };
      const { fired, error } = await (await fetch(`${url}/local/events`, { method: "POST", body, headers })).json();
      if (error) throw new Error(error.message);
      return fired.map(({ taskId }) => taskId);
    },
    async close(): Promise<void> {
      await browser.close();
      dev.kill();
      await exited;
      await rm(folder, { recursive: true, force: true });
    },
  };
}
