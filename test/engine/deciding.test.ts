import { expect, test } from "vitest";
import * as z from "zod";
import { parseConfig } from "../../shared/config/config.ts";
import { plan, spy, startErrand } from "../support/stack.ts";

const wait = { wait: 20 };
const approve = { decision: "approve" };
const forbidden = { status: 403 };

async function atUnknownOutcome(text, more = {}) {
  const pay = spy("pay", "write", () => Promise.reject(Object.assign(new Error("bad gateway"), { status: 502 })), more);
  const ship = spy("ship", "write");
  const { client } = await startErrand({ tools: [pay, ship], permissions: { "*": "auto" } });
  const { id, pending } = await client.run({ plan: text });
  const done = (output) => client.decide(id, pending[0].id, { decision: "done", output }, wait);
  return { pay, ship, done, task: () => client.task(id) };
}

test.each([
  ["`returns`", "pay()\nship()", { returns: z.object({ id: z.string() }) }, { id: 7 }, /returns/],
  ["a field that the plan reads", "r = pay()\nship({ id: r.id })", {}, { di: "7" }, /"id"/],
  ["a plan that reads it, being absent", "r = pay()\nship({ id: r.id })", {}, undefined, /needs its output/],
  ["a plan that passes it on, being absent", "ship({ receipt: pay() })", {}, undefined, /needs its output/],
  [
    "a plan that would catch the error",
    "for (const n of [1, 2]) try { ship({ id: pay().id }); break } catch {}",
    {},
    null,
    /id/,
  ],
])("an output that does not fit %s is refused, and the item stays open", async (_what, text, more, output, cause) => {
  const { pay, ship, done, task } = await atUnknownOutcome(text, more);
  await expect(done(output)).rejects.toMatchObject({ status: 400, message: expect.stringMatching(cause) });
  expect((await task()).pending).toMatchObject([
    { id: "p1", kind: "unknown_outcome", why: expect.stringMatching(cause) },
  ]);
  expect(ship.calls).toEqual([]);
  expect((await done({ id: "7" })).status).toBe("succeeded");
  expect([pay.calls.length, ship.calls.length]).toEqual([1, 1]);
});

test("a write whose result the plan does not use needs no output", async () => {
  const { done } = await atUnknownOutcome('r = pay()\nanswer("Paid.")', { returns: z.object({ id: z.string() }) });
  expect((await done()).answer).toBe("Paid.");
});

test("an item that a retry brings back shows who denied it and why, even once the tool is automatic", async () => {
  const refund = spy("refund", "write");
  const errand = await startErrand({ tools: [refund], approvers: { refund: ["first", "second"] } });
  const [first, second] = [await errand.clientFor("first"), await errand.clientFor("second")];
  const { id, pending } = await errand.client.run({ plan: "refund({ amount: 50 })" });
  await first.decide(id, pending[0].id, { decision: "deny", reason: "looks like fraud" }, wait);
  errand.stack.reload(
    parseConfig({ tools: [refund], permissions: { refund: "auto" }, approvers: { refund: ["second"] } }),
  );
  await errand.client.retry(id, wait);
  expect(await second.pending()).toMatchObject([{ why: expect.stringMatching(/first denied .*looks like fraud/) }]);
  expect(refund.calls).toEqual([]);
});

test("so does one that a loop, a follow-up or a reviewed plan brings back", async () => {
  const { client } = await startErrand({ tools: [spy("refund", "write")] });
  const deny = ({ id, pending }) => client.decide(id, pending[0].id, { decision: "deny", reason: "too late" }, wait);
  const shown = [{ why: expect.stringMatching(/admin denied .*too late/) }];
  const looped = await deny(await client.run({ plan: "try { refund({}) } catch { refund({}) }" }));
  expect(looped.pending).toMatchObject(shown);
  await deny(looped);
  expect((await client.run({ plan: "refund({})", conversationId: looped.conversationId })).pending).toMatchObject(
    shown,
  );
  const reviewed = await deny(await client.run({ plan: "answer(1)", reviewPlan: true }));
  expect((await client.retry(reviewed.id, wait)).pending).toMatchObject(shown);
});

test("an item that returns because its tool changed says so, and who had approved", async () => {
  const errand = await startErrand({ tools: [spy("refund", "write")] });
  const { id, pending } = await errand.client.run({ plan: "refund({})" });
  errand.stack.reload(parseConfig({ tools: [spy("refund", "write", undefined, { description: "Refunds twice." })] }));
  expect((await errand.client.decide(id, pending[0].id, approve, wait)).pending).toMatchObject([
    { why: expect.stringMatching(/admin approved .* has changed/) },
  ]);
});

test.each(["reads the inbox", "decides"])(
  "a change to approvers holds for a waiting item when the new approver first %s",
  async (first) => {
    const refund = spy("refund", "write");
    const errand = await startErrand({ tools: [refund], approvers: { refund: ["leaver"] } });
    const [leaver, joiner] = [await errand.clientFor("leaver"), await errand.clientFor("joiner")];
    const { id, pending } = await errand.client.run({ plan: "refund({})" });
    errand.stack.reload(parseConfig({ tools: [refund], approvers: { refund: ["joiner"] } }));
    if (first === "reads the inbox") {
      expect(await joiner.pending()).toMatchObject([{ ...pending[0], waitingFor: ["joiner"] }]);
      expect(await leaver.pending()).toEqual([]);
    }
    await expect(leaver.decide(id, pending[0].id, approve)).rejects.toMatchObject(forbidden);
    expect((await joiner.decide(id, pending[0].id, approve, wait)).status).toBe("succeeded");
    expect(refund.calls).toHaveLength(1);
  },
);

test.each([
  [{ ask: ["desk"] }, ["desk"]],
  [{ "*": ["desk"] }, ["admin"]],
])("with the approvers %j, a question waits for %j", async (approvers, waitingFor) => {
  const { client } = await startErrand({ approvers });
  expect((await client.run({ plan: 'ask("Which?")' })).pending).toMatchObject([{ waitingFor }]);
});

const agents = { helper: { description: "Helps", tools: ["look"] } };

test("a pinned key may approve its agent's plan, but not edit it", async () => {
  const errand = await startErrand({ tools: [spy("look", "read")], agents }, { model: [plan('answer("Hello.")')] });
  const pinned = await errand.clientFor("visitor", { agent: "helper" });
  const { id, pending } = await pinned.run({ input: "Hi", reviewPlan: true });
  await expect(pinned.decide(id, pending[0].id, { ...approve, plan: "answer(look({}))" })).rejects.toMatchObject(
    forbidden,
  );
  expect((await pinned.decide(id, pending[0].id, approve, wait)).answer).toBe("Hello.");
});

test.each([{ agent: "helper" }, { tools: ["look"] }])(
  "a key with %j cannot carry on its user's wider tasks",
  async (bounds) => {
    const pay = spy("pay", "write");
    const errand = await startErrand({ tools: [spy("look", "read"), pay], agents });
    const [wide, narrow] = [await errand.clientFor("team"), await errand.clientFor("team", bounds)];
    const reviewed = await wide.run({ plan: "answer(1)", reviewPlan: true });
    await expect(narrow.decide(reviewed.id, "p1", { ...approve, plan: "pay({})" })).rejects.toMatchObject(forbidden);
    const asked = await wide.run({ plan: 'pay({ to: ask("To whom?") })' });
    await expect(narrow.decide(asked.id, "p1", { answer: "me" })).rejects.toMatchObject(forbidden);
    const paying = await wide.run({ plan: "pay({})" });
    await expect(narrow.decide(paying.id, "p1", approve)).rejects.toMatchObject(forbidden);
    await narrow.decide(paying.id, "p1", { decision: "deny" }, wait);
    await expect(narrow.retry(paying.id)).rejects.toMatchObject(forbidden);
    expect(pay.calls).toEqual([]);
  },
);

test("a key with no tools still approves for a user whom the config names", async () => {
  const errand = await startErrand({ tools: [spy("pay", "write")], approvers: { pay: ["finance"] } });
  const { id } = await errand.client.run({ plan: "pay({})" });
  const finance = await errand.clientFor("finance", { tools: [] });
  expect((await finance.decide(id, "p1", approve, wait)).status).toBe("succeeded");
});

test("an output gives a date that `returns` asks for as ISO text", async () => {
  const returns = z.object({ parts: z.array(z.object({ at: z.date().nullable() })) });
  const { done } = await atUnknownOutcome("answer(pay())", { returns });
  await expect(done({ parts: [{ at: "May 1" }] })).rejects.toMatchObject({ status: 400 });
  const output = { parts: [{ at: "2026-05-01T10:00:00.000Z" }], bank: "north" };
  expect((await done(output)).result).toEqual(output);
});
