import { createHmac } from "node:crypto";
import { expect, test, vi } from "vitest";
import { createHandler } from "../../functions/events/handler.ts";
import { announceNow, OUTBOX } from "../../shared/runtime/outbox.ts";
import { openPending } from "../../shared/service/decisions.ts";
import { admitTask, submitTask } from "../../shared/service/submit.ts";
import { Journal } from "../../shared/store/journal.ts";
import { listItems } from "../../shared/store/table.ts";
import { latch, spy, startErrand } from "../support/stack.ts";
import { startHttp, startSmtp } from "../triggers/servers.ts";

const KEY = "the-signing-key";
const HOUR_MS = 3_600_000;
const soon = (check) => vi.waitFor(check, 20_000);

async function start(answer = () => {}, config = {}) {
  const [hook, smtp] = await Promise.all([startHttp(answer), startSmtp()]);
  const errand = await startErrand(
    {
      webhooks: [{ url: { secret: "HOOK_URL" }, signingKey: { secret: "HOOK_KEY" } }],
      email: { from: "errand@example.com", smtp: smtp.url },
      notify: { finance: "finance@example.com", admin: "admin@example.com" },
      tools: [spy("refund", "write")],
      approvers: { refund: ["finance", "constructor"] },
      ...config,
    },
    { env: { HOOK_KEY: KEY, HOOK_URL: `${hook.url}/private-path` }, sweep: false },
  );
  const { services } = errand.stack;
  return {
    ...{ errand, services, hook, inbox: smtp.inbox },
    events: () => hook.requests.map(({ body }) => JSON.parse(body)),
    reminders: () => listItems(services.table, OUTBOX),
    sweepAfter(ms, more = {}) {
      const clock = { ...services.clock, now: () => Date.now() + ms };
      return createHandler({ ...services, clock, ...more })({ action: "sweep", everything: true });
    },
  };
}

test("a wait and an ending are each sent once and signed, and the approver gets one link", async () => {
  const { errand, hook, inbox, events, sweepAfter, reminders } = await start();
  const { id } = await errand.client.run({ plan: 'refund({ card: "4111" })\nanswer("Done")' });
  await soon(() => expect([inbox.length, hook.requests.length]).toEqual([1, 1]));
  await (await errand.clientFor("finance")).decide(id, "p1", { decision: "approve" });
  await soon(() => expect(events()).toHaveLength(2));
  await soon(async () => expect(await reminders()).toHaveLength(1));
  await Promise.all([sweepAfter(HOUR_MS), sweepAfter(HOUR_MS)]);

  expect(events()).toMatchObject([
    { type: "task.waiting", taskId: id, pending: { id: "p1", kind: "approval", tool: "refund" } },
    { type: "task.succeeded", taskId: id, answer: "Done" },
  ]);
  for (const { headers, body } of hook.requests) {
    const signature = createHmac("sha256", KEY).update(`${headers["errand-timestamp"]}.${body}`).digest("hex");
    expect(headers).toMatchObject({
      "errand-signature": `sha256=${signature}`,
      "errand-event-id": JSON.parse(body).id,
    });
  }
  expect(inbox).toMatchObject([{ to: { text: "finance@example.com" }, subject: "Errand: refund needs your approval" }]);
  expect(inbox[0].text).toContain(`${errand.stack.url}/#/inbox/${id}/p1`);
  expect(inbox[0].text + hook.requests[0].body).not.toContain("card");
  expect(await reminders()).toEqual([]);
});

test("no secret or credential goes out, and a task that a person started sends no email when it fails", async () => {
  const token = "sk-abcdefghijklmnopqrstuvwx";
  const leak = spy("leak", "read", () => Promise.reject(new Error(`${KEY} and ${token}`)));
  const { errand, hook, inbox, events } = await start(undefined, { tools: [leak] });
  await errand.client.run({ input: `Use ${KEY} or ${token}`, plan: "leak({})" });
  await errand.stack.close();
  await soon(() => expect(events()).toMatchObject([{ type: "task.failed" }]));
  expect(hook.requests[0].body).not.toMatch(new RegExp(`${KEY}|${token}`));
  expect(inbox).toEqual([]);
});

test("a webhook that hangs does not hold up the task", async () => {
  const { open, opened } = latch();
  const { errand, hook } = await start(() => opened);
  const { id } = await errand.client.run({ plan: 'answer(ask("Which?"))' });
  await soon(() => expect(hook.requests).toHaveLength(1));
  expect(await errand.client.decide(id, "p1", { answer: "This" }, { wait: 25 })).toMatchObject({ answer: "This" });
  expect(errand.logs.filter(([level]) => level === "warn")).toEqual([]);
  open();
});

test("a refused or redirected delivery backs off, and keeps its id across a restart", async () => {
  const { errand, hook, events, reminders } = await start((_request, response, count) =>
    response.writeHead([503, 307, 200][count - 1], { location: "/elsewhere" }),
  );
  await errand.client.run({ plan: "answer(1)" });
  await soon(async () => expect((await reminders())[0].data.dueAt).toBeGreaterThan(0));
  await errand.restart();
  const counts = [];
  for (const ms of [-HOUR_MS, HOUR_MS, HOUR_MS, 2 * HOUR_MS, 3 * HOUR_MS]) {
    const { services } = errand.stack;
    await createHandler({ ...services, clock: { ...services.clock, now: () => Date.now() + ms } })({ action: "sweep" });
    counts.push(hook.requests.length);
  }
  expect(counts).toEqual([1, 2, 2, 3, 3]);
  expect(new Set(events().map(({ id }) => id)).size).toBe(1);
  expect(JSON.stringify([errand.logs, hook.requests.map(({ url }) => url)])).not.toContain("elsewhere");
  expect(JSON.stringify(errand.logs)).not.toContain("private-path");
});

test("a webhook that stays down becomes a dead letter, while the bus and the metrics get theirs once", async () => {
  const { errand, hook, sweepAfter, reminders } = await start((_request, response) => response.writeHead(500));
  const aws = { putEvent: vi.fn(async () => {}), putMetrics: vi.fn(async () => {}), deadLetter: vi.fn() };
  await errand.client.run({ plan: "answer(1)" });
  await soon(async () => expect((await reminders())[0].data.dueAt).toBeGreaterThan(0));
  for (let turn = 1; turn < 40; turn++) await sweepAfter(2 * turn * HOUR_MS, { aws });

  expect(hook.requests).toHaveLength(38);
  expect(Object.values(aws).map(({ mock }) => mock.calls.length)).toEqual([1, 1, 1]);
  expect(aws.deadLetter).toHaveBeenCalledWith(hook.requests[0].body, expect.stringContaining("answered 500"));
  expect(await reminders()).toEqual([]);
});

test("the sweep announces an ending whose function died right after the record", async () => {
  const { services, events, sweepAfter } = await start();
  const journal = await admitTask(services, { user: "admin" }, { plan: "answer(1)" }, { id: `t_${"1".repeat(24)}` });
  await journal.append(() => [{ type: "finished", status: "succeeded" }]);
  await sweepAfter(0);
  await soon(() => expect(events()).toMatchObject([{ type: "task.succeeded" }]));
});

test("the sweep announces a wait whose function died right after the record", async () => {
  const { services, inbox, sweepAfter } = await start();
  const journal = await Journal.create(services, "t_1", [
    { type: "created", id: "t_1", user: "admin", request: { input: "Review" } },
  ]);
  const dying = { ...services, outbox: {} };
  const append = journal.append.bind(journal);
  journal.append = (decide) => append(decide).then(() => Promise.reject(new Error("Killed")));
  const opening = { kind: "plan", round: 1, waitingFor: ["finance"] };
  await expect(openPending(dying, journal, opening, () => true)).rejects.toThrow("Killed");
  await sweepAfter(HOUR_MS);
  expect(inbox).toMatchObject([{ subject: "Errand: a plan needs your review" }]);
});

test("a task that is deleted before its news is out is still announced, and then leaves nothing", async () => {
  const { errand, services, events, sweepAfter, reminders } = await start((_request, response, count) =>
    response.writeHead(count === 1 ? 503 : 200),
  );
  const { taskId } = await submitTask(services, { user: "admin" }, { plan: "answer(1)" });
  await soon(async () => expect((await reminders())[0].data.dueAt).toBeGreaterThan(0));
  await errand.client.deleteTask(taskId);
  await sweepAfter(HOUR_MS);
  expect(events()).toEqual([events()[0], events()[0]]);
  expect([...(await reminders()), ...(await listItems(services.table, `SENT#${taskId}`))]).toEqual([]);
});

test("events and emails carry a whole why, and a failed task's account beside its error", async () => {
  const { services, inbox, events, sweepAfter } = await start();
  const principal = { user: "admin", trigger: "nightly" };
  const journal = await admitTask(services, principal, { plan: "answer(1)" }, { id: `t_${"2".repeat(24)}` });
  const why = `Ana denied this before.\n${"It was paid. ".repeat(100)}Ask her.`;
  const item = { id: "p1", kind: "plan", round: 1, why, waitingFor: ["finance"], expiresAt: Date.now() + HOUR_MS };
  await journal.append(() => [{ type: "pending_opened", ...item }]);
  await announceNow(services, journal.taskId);
  await soon(() => expect(inbox).toHaveLength(1));
  const error = { code: "incomplete", message: "send_email failed." };
  await journal.append(() => [
    { type: "answered", answer: { json: "I made the report.\nIt was not sent." } },
    { type: "finished", status: "failed", error },
  ]);
  await sweepAfter(0);
  await soon(() => expect([inbox.length, events().length]).toEqual([2, 2]));

  expect(events()).toMatchObject([{ pending: { why } }, { error, answer: expect.stringContaining("not sent") }]);
  expect(inbox[0].text).toContain(why.replace(/^/gm, "> "));
  expect(inbox[1].text).toMatch(/> send_email failed.*> I made the report.\n> It was not sent/s);
});
