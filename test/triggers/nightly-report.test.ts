import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { strFromU8, unzipSync } from "fflate";
import { expect, test, vi } from "vitest";
import { loadConfig } from "../../infra/project/load-config.ts";
import { errandIn, folderWith, ROOT } from "../cli/harness.ts";
import { startErrand } from "../support/stack.ts";
import { deliver } from "./events.ts";
import { startS3, startSmtp } from "./servers.ts";

const CONFIG = `${ROOT}examples/nightly-report/errand.config.ts`;
const SALES = gzipSync(readFileSync(`${ROOT}examples/nightly-report/sales.csv`));
const TICK = { trigger: "nightly", time: "2030-01-31T05:00:00Z" };

async function startExample(objects) {
  const [s3, smtp] = await Promise.all([startS3(objects), startSmtp()]);
  const errand = await startErrand(await loadConfig(CONFIG), { env: { ...s3.env, SMTP_URL: smtp.url } });
  return { errand, inbox: smtp.inbox };
}

test("fired twice, the nightly report sends one email with the deck", async () => {
  const { errand, inbox } = await startExample({ "example-sales/daily/2030-01-30.csv.gz": SALES });
  const [first, second] = await Promise.all([deliver(errand, TICK), deliver(errand, TICK)]);
  const third = await deliver(errand, TICK);

  expect(first.task).toMatchObject({ status: "succeeded", user: "ops", answer: "6 orders brought in 409." });
  expect([second.task.id, third.task.id]).toEqual([first.task.id, first.task.id]);
  expect(inbox).toMatchObject([{ subject: "Sales report 2030-01-31", to: { text: "sales@example.com" } }]);
  const [deck] = inbox[0].attachments;
  expect(deck.filename).toMatch(/\.pptx$/);
  const charts = Object.entries(unzipSync(deck.content)).filter(([name]) => /charts\/chart\d+\.xml$/.test(name));
  expect(strFromU8(charts[0][1])).toContain("204.5");
});

test("with no file, the owner is told which key is missing", async () => {
  const { errand, inbox } = await startExample({});
  const { task } = await deliver(errand, TICK);
  await vi.waitFor(() => expect(inbox).toHaveLength(1), 10_000);

  expect(inbox[0]).toMatchObject({ subject: "Errand: the trigger nightly failed", to: { text: "ops@example.com" } });
  expect(inbox[0].text).toContain("s3://example-sales/daily/2030-01-30.csv.gz does not exist");
  expect(inbox[0].text).toContain(`${errand.stack.url}/#/tasks/${task.id}`);
});

test("errand fire runs it from a local file, once for each scheduled time", async () => {
  const smtp = await startSmtp();
  const errand = errandIn(await folderWith({ "today.gz": SALES }), { SMTP_URL: smtp.url });
  const fire = (...args) => errand("fire", "--config", CONFIG, ...args);

  const first = await fire("--time", TICK.time, "--file", "sales=today.gz");
  expect(first).toMatchObject({ code: 0, stdout: expect.stringContaining("6 orders brought in 409.") });
  const again = await fire("nightly", "--time", "2030-01-31T06:00:00+01:00");
  expect(again).toMatchObject({ code: 0, stderr: expect.stringContaining("has come before") });
  const bare = await fire("--time", "2030-02-01T05:00:00Z");
  expect(bare).toMatchObject({ code: 1, stderr: expect.stringContaining("2030-01-31.csv.gz was not supplied") });
  expect(smtp.inbox.map(({ subject }) => subject)).toEqual([
    "Sales report 2030-01-31",
    "Errand: the trigger nightly failed",
  ]);

  const exported = await errand("export", "--all-users", "--level", "4");
  expect(exported.stdout.trim().split("\n").map(JSON.parse)).toMatchObject([{ metadata: { status: "failed" } }]);
}, 180_000);
