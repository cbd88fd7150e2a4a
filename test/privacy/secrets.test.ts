import { expect, test } from "vitest";
import { plan, spy, startErrand, textOf } from "../support/stack.ts";
import { stored, told } from "./everywhere.ts";

// Times, ports and hashes may hold the digits too.
const WHOLE_PIN = /(?:Order |"(?:id|order)\\*": ?|order: |=== )4821\b/;

async function withPin(tools, options = {}, config = {}) {
  const mail = spy("mail", "write");
  const settings = { tools: [...tools, mail], secrets: ["PIN"], permissions: { mail: "auto" }, ...config };
  return { mail, errand: await startErrand(settings, { env: { PIN: "4821" }, ...options }) };
}

test("a short secret's digits inside a longer word or number are left, wherever they come from", async () => {
  const text = "A-104821, 48210, x4821, 0.4821 and 4821.50";
  const lookUp = spy("look_up", "read", (_args, { context }) => ({ text, total: 148215, given: context.text }));
  const { errand, mail } = await withPin([lookUp]);
  const { client } = errand;
  const waiting = await client.run({
    input: text,
    params: { text },
    context: { text },
    plan: `const found = look_up(), said = ask("Which?")
      mail({ all: [found.text, found.given, params.text, said, "${text}"], total: found.total })
      write_file({ name: "a.txt", text: said })
      answer(found.text)`,
  });
  const task = await client.decide(waiting.id, waiting.pending[0].id, { answer: text }, { wait: 20 });
  expect(mail.calls).toEqual([{ all: Array(5).fill(text), total: 148215 }]);
  expect(task).toMatchObject({ status: "succeeded", input: text, answer: text });
  expect(await (await client.download(task.files[0].id)).text()).toBe(text);
  expect(await told(errand, task)).not.toContain("[secret");
});

test("a secret that stands whole reaches tools and sums as it was, across a restart, and is recorded nowhere", async () => {
  const lookUp = spy("look_up", "read", (_args, { context }) => ({
    id: 4821,
    given: context.order,
    long: `Order 4821 ${"and more ".repeat(2000)}`,
  }));
  const refuse = spy("refuse", "read", () => Promise.reject(new Error("Order 4821 is closed")));
  const { errand, mail } = await withPin([lookUp, refuse]);
  const waiting = await errand.client.run({
    params: { order: 4821 },
    context: { order: 4821 },
    plan: `const found = look_up()
      let why
      try { refuse() } catch (error) { why = error.message }
      const said = ask("Which?")
      mail({ id: found.id, given: found.given, param: params.order, order: 4821, said, why, long: found.long.slice(0, 10) })
      answer({ sum: found.id + params.order, same: found.id === 4821, id: found.id })`,
  });
  await errand.restart();
  const task = await errand.client.decide(waiting.id, waiting.pending[0].id, { answer: "Order 4821" }, { wait: 20 });
  expect(mail.calls).toEqual([
    {
      ...{ id: 4821, given: 4821, param: 4821, order: 4821, said: "Order 4821", long: "Order 4821" },
      why: expect.stringContaining("Order 4821 is closed"),
    },
  ]);
  expect(task.result).toEqual({ sum: 9642, same: true, id: "[secret PIN]" });
  expect(await told(errand, task)).not.toMatch(WHOLE_PIN);
  expect(await stored(errand)).not.toMatch(WHOLE_PIN);
});

test("a model that copies a secret's placeholder is refused, and gets there by the variable", async () => {
  const { errand, mail } = await withPin([spy("look_up", "read", () => ({ id: 4821 }))], {
    model: [
      plan("found = look_up()", 'mail({ text: "Order [secret PIN]" })'),
      plan('if (found.id === "[secret PIN]") mail({ id: 1 })', 'answer("None")'),
      plan("mail({ id: found.id })", 'answer("Sent [secret PIN]")'),
    ],
  });
  const task = await errand.client.run({ input: "Mail Order 4821", mode: "plan" });
  expect(textOf(errand.requests[1])).toContain("mail was not called, as its arguments hold [secret PIN]");
  expect(textOf(errand.requests[2])).toContain("The plan computes with [secret PIN]");
  expect(mail.calls).toEqual([{ id: 4821 }]);
  expect(task.status).toBe("succeeded");
  expect(await told(errand, task)).not.toMatch(WHOLE_PIN);
});

test("typing a placeholder never sends the secret, even beside the real value", async () => {
  const echo = spy("echo", "read", () => ({ real: 4821, typed: "[secret PIN]" }));
  const { errand, mail } = await withPin([echo], {
    model: ["[secret PIN]", "Dear [secret PIN], hello", "[secret PIN]"],
  });
  for (const text of [
    'mail({ text: "[secret PIN]" })',
    "mail({ text: params.typed })",
    "mail({ [params.typed]: 1 })",
    "mail({ text: encodeURIComponent(params.typed) })",
    "mail({ text: echo().typed })",
    'mail({ next: Number(llm("The id?", echo())) + 1 })',
    'mail({ text: llm("Write a letter", echo()) })',
    'answer(agent("The id?", echo()) === "4821")',
  ]) {
    const task = await errand.client.run({ plan: text, params: { real: 4821, typed: "[secret PIN]" } });
    expect(task, text).toMatchObject({ status: "failed", error: { message: expect.stringContaining("placeholder") } });
  }
  await expect(errand.client.run({ plan: 'answer("[secret PIN]" + 1)' })).rejects.toThrow("computes with");
  expect(mail.calls).toEqual([]);
  expect((await errand.client.run({ plan: 'answer(mail({ text: "[secret recipe]" }))' })).status).toBe("succeeded");
});

test("a file keeps a secret from people, and is whole for a tool, in a later turn too", async () => {
  const attach = spy("attach", "read", async ({ file }, { files }) => {
    return Buffer.from(await files.read(file)).toString() === "Order 4821";
  });
  const { errand } = await withPin([attach]);
  const { client } = errand;
  const first = await client.run({ plan: 'write_file({ name: "a.txt", text: "Order 4821" })' });
  expect(await (await client.download(first.files[0].id)).text()).toBe("Order [secret PIN]");
  expect(first.notes).toEqual([expect.stringContaining("a.txt shows [secret PIN]")]);
  const { conversationId } = first;
  expect((await client.run({ conversationId, plan: 'answer(attach({ file: "a.txt" }))' })).result).toBe(true);
  const report = await client.run({ plan: 'report({ title: "T", markdown: "Order 4821", format: "docx" })' });
  expect(report).toMatchObject({ files: [], error: { message: expect.stringContaining("kept out of a docx") } });
  expect(await stored(errand)).not.toMatch(WHOLE_PIN);
});

test("a reviewer's edit runs as written, and a workflow cannot be saved with a secret or a placeholder", async () => {
  const { errand, mail } = await withPin([]);
  const { client } = errand;
  const waiting = await client.run({ plan: "mail({ order: 1 })", reviewPlan: true });
  const edit = { decision: "approve", plan: "mail({ order: 4821 })" };
  const task = await client.decide(waiting.id, waiting.pending[0].id, edit, { wait: 20 });
  expect(mail.calls).toEqual([{ order: 4821 }]);
  for (const body of [{ taskId: task.id }, { plan: edit.plan }, { plan: 'mail({ to: "[masked:1a2b3c4d]" })' }])
    await expect(client.saveWorkflow("send", body)).rejects.toThrow("A saved workflow cannot hold");
  await client.saveWorkflow("send", { plan: 'mail({ order: "A-104821" })' });
  await client.run({ workflow: "send" });
  expect(mail.calls[1]).toEqual({ order: "A-104821" });
  expect(await stored(errand)).not.toMatch(WHOLE_PIN);
});

test("a task whose data held a secret that has since changed fails, and sends neither value", async () => {
  const { errand, mail } = await withPin([spy("look_up", "read", () => ({ id: 4821 }))]);
  const waiting = await errand.client.run({ plan: 'const { id } = look_up()\nask("Go?")\nmail({ id })' });
  const { secrets } = errand.stack.services;
  const values = await secrets.all();
  secrets.all = async () => ({ ...values, PIN: "7777" });
  const task = await errand.client.decide(waiting.id, waiting.pending[0].id, { answer: "Yes" }, { wait: 20 });
  expect(task).toMatchObject({ status: "failed", error: { code: "secret_changed" } });
  expect(mail.calls).toEqual([]);
});

test.each(['k3y/Zq+9 "é"~?>>?secret-value', "4821"])("%s is found in each ordinary encoding", async (key) => {
  const inBase = (encoding) =>
    ["", "a:", "ab:", "api:"].flatMap((before) =>
      ["", ":x"].map((after) => Buffer.from(before + key + after).toString(encoding)),
    );
  const forms = [
    ...["base64", "base64url", "hex"].flatMap(inBase),
    btoa(`api:${key}`),
    encodeURIComponent(btoa(`api:${key}`)),
    Buffer.from(key).toString("hex").toUpperCase(),
    encodeURIComponent(`pin=${key}`),
    encodeURI(`/a?k=${key}`),
    String(new URLSearchParams({ key })),
    JSON.stringify(JSON.stringify({ key: `\n${key}` })),
    JSON.stringify(key).replace("é", "\\u00e9"),
  ];
  const send = spy("send", "read");
  const errand = await startErrand(
    { tools: [spy("echo", "read", () => forms), send], secrets: ["KEY"] },
    { env: { KEY: key }, model: [plan("forms = echo()", "send({ forms })", "summarize(forms)"), "Done."] },
  );
  const task = await errand.client.run({ input: "Echo" });
  expect(send.calls).toEqual(key === "4821" ? [{ forms }] : []);
  expect(task.steps[0].output.filter((text) => !text.includes("[secret KEY]"))).toEqual([]);
  const everything = (await told(errand, task)) + (await stored(errand));
  expect(forms.filter((form) => form.length > 10 && everything.includes(form))).toEqual([]);
});

test("a plan cannot cut up a key that a tool lets slip, nor pass its placeholder to a tool", async () => {
  const key = "k3y-0f-twenty-letters";
  const echo = spy("echo", "read", ({ fails }) => (fails ? Promise.reject(new Error(`bad ${key}`)) : key));
  const send = spy("send", "read");
  const { client } = await startErrand({ tools: [echo, send], secrets: ["KEY"] }, { env: { KEY: key } });
  const cut = await client.run({
    plan: 'try { echo({ fails: true }) } catch (e) { answer([...(echo({}) + e.message)].join(" ")) }',
  });
  expect(cut.answer.replaceAll(" ", "")).toBe("[secretKEY]bad[secretKEY]");
  expect((await client.run({ plan: "send({ key: echo({}) })" })).error.code).toBe("bad_arguments");
  expect(send.calls).toEqual([]);
});

test("a long error is not cut through a secret or a credential", async () => {
  const key = "k9Zq7Lm2Xw4Pv8Rt6Yb3Nc5D";
  const messages = ["x".repeat(3985) + key, `${"x ".repeat(1992)}ghp_A1b2C3d4E5f6G7h8I9j0`];
  const refuse = spy("refuse", "read", ({ at }) => Promise.reject(new Error(messages[at])));
  const errand = await startErrand({ tools: [refuse], secrets: ["KEY"] }, { env: { KEY: key } });
  for (const at of [0, 1]) {
    const task = await errand.client.run({ plan: `refuse({ at: ${at} })` });
    expect(task.error.code).toBe("tool_failed");
    expect(await told(errand, task)).not.toMatch(/k9Zq7|A1b2C3/);
  }
});

test.each(["md", "docx"])(
  "a goal or an answer that shows a secret's label still gets its %s report",
  async (output) => {
    const { errand } = await withPin([], { model: ["Order [secret PIN] has shipped."] });
    const task = await errand.client.run({ input: "Where is Order 4821?", output });
    expect(task).toMatchObject({ status: "succeeded", files: [{ name: `Where-is-Order-secret-PIN.${output}` }] });
  },
);
