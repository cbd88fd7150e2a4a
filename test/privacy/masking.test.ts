import { expect, test } from "vitest";
import { plan, spy, startErrand, textOf } from "../support/stack.ts";
import { told } from "./everywhere.ts";

const MASK = /\[masked:\w+\]/;
const PASSWORD = "tr0ub4dor&3-horse";
const account = (password = PASSWORD) => spy("account", "read", () => ({ user: "ops", password }));

test("ordinary text comes through unchanged, in answers, reports, prompts, steps and events", async () => {
  const lines = [
    "Victoria's Secret: $1,234.50",
    "https://news.example/sk-hynix-posts-record-profit",
    "https://news.example/sk-hynix-q3-5f3a9c0e1b2d4f6a8c9e0b1d2f4a6c8e",
    "Bearer bonds-and-other-instruments",
    "password: required",
    "Password: 12-character minimum",
    'The form says {"password": "required"}',
    "Secret: Season 2",
    "secret=ingredient",
    "connect(password=getpass(), api_key=settings.key)",
    "https://shop.example/?token=ethereum-classic&signature=collection-2024",
    "https://example.com:8080?to=ann@example.com",
    "ASIAPACIFICREGIONALS",
  ];
  const data = { lines, secret: "Season 2", errors: { password: ["is too short"] } };
  const errand = await startErrand(
    { tools: [spy("news", "read", () => data)] },
    { model: [plan("summarize(news())"), lines.join("\n\n")] },
  );
  const { client } = errand;
  const planned = await client.run({ input: lines.join("\n"), output: "md" });
  const supplied = await client.run({ plan: "answer(news())" });
  expect(supplied.result).toEqual(data);
  expect(await (await client.download(planned.files[0].id)).text()).toContain("1,234.50");
  expect(await told(errand, planned, supplied)).not.toMatch(/\[masked:|credential_masked/);
});

test("what is certainly a credential is masked, and whole for steps", async () => {
  const body = "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8";
  const texts = [
    ...["sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "glpat-", "xoxb-1-", "AIza"].map(
      (prefix) => `Use ${prefix}`,
    ),
    ...["Bearer ", "Authorization: Basic ", "eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.", "DB_PASSWORD=", "Password: "],
    ...["https://b.example/k?X-Amz-Signature=", "https://b.example/k?a=1&sig="],
  ].map((opening, index) => `${opening}${body}${index}`);
  texts.push(
    `postgres://app:${body}x@db/app`,
    `{"api_key": "${body}y"}`,
    `-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n${body}z\n-----END RSA PRIVATE KEY-----`,
  );
  const send = spy("send", "read");
  const errand = await startErrand(
    { tools: [spy("dump", "read", () => texts), send] },
    { model: [plan("texts = dump()", "send({ texts })"), "Done."] },
  );
  const task = await errand.client.run({ input: "Dump" });
  expect(send.calls).toEqual([{ texts }]);
  expect(await told(errand, task)).not.toContain(body);
});

test("a password is masked wherever a plan puts it, and in later turns, while steps get it whole", async () => {
  const logIn = spy("log_in", "read", ({ pw }) => Promise.reject(new Error(`Wrong: ${pw}`)));
  const errand = await startErrand(
    { tools: [account(), logIn, spy("echo", "read", (args) => args)] },
    {
      model: [
        plan(
          "const { user, password: pw } = account()",
          'const line = "Use " + pw, big = line + " x".repeat(9000), basic = btoa(user + ":" + pw)',
          'echo({ big, basic, [pw]: 1, url: "/?p=" + encodeURIComponent(pw) })',
          'write_file({ name: "a.txt", text: line })',
          "log_in({ pw })",
        ),
        plan('const said = llm("Check " + pw, { line })', "answer(line)"),
        "Fine.",
        plan('summarize(read_file({ file: "a.txt" }))'),
        "Read.",
      ],
    },
  );
  const first = await errand.client.run({ input: "Log in", mode: "plan" });
  const second = await errand.client.run({ input: "Read it", conversationId: first.conversationId });
  const failed = await errand.client.run({ plan: "log_in({ pw: params.password })", params: { password: PASSWORD } });
  expect(logIn.calls).toEqual([{ pw: PASSWORD }, { pw: PASSWORD }]);
  expect([first.answer, second.answer, failed.status]).toEqual([expect.stringMatching(MASK), "Read.", "failed"]);
  const everything = await told(errand, first, second, failed);
  expect(everything).not.toContain("tr0ub4dor");
  expect(everything).not.toContain(btoa(`ops:${PASSWORD}`).slice(8, 20));
});

test("a plain word in a password field is masked in a sentence too, and a field's state nowhere else", async () => {
  const run = async (password, text) =>
    (await (await startErrand({ tools: [account(password)] })).client.run({ plan: text })).result;
  expect(await run("required", 'answer([account(), "required", "A visa is required"])')).toEqual([
    { user: "ops", password: expect.stringMatching(MASK) },
    "required",
    "A visa is required",
  ]);
  const uses = 'const { password: pw } = account()\nanswer([pw, "Use " + pw + ".", btoa("a:" + pw), "swordfishing"])';
  expect(await run("swordfish", uses)).toEqual([...Array(3).fill(expect.stringMatching(MASK)), "swordfishing"]);
});

test("a header in an object and a longer field name are credentials, but a label, a link or a time is not", async () => {
  const hidden = {
    headers: { authorization: "Basic b3Bz0kkq7Omh1bnRlcg==", "Proxy-Authorization": "Bearer abc1kkq7" },
    db_password: "Zx2-kkq7",
    newPassword: "Zx3-kkq7",
    STRIPE_API_KEY: "Zx4-kkq7",
  };
  const plain = {
    authorization: "Basic approval",
    forgot_password: "Forgot it? Call 555",
    reset_password: "https://app.example/v2/reset",
    changed_password: "2026-03-01T10:00:00Z",
    require_password: "on_every_login",
  };
  const errand = await startErrand({ tools: [spy("dump", "read", () => ({ hidden, plain }))] });
  const task = await errand.client.run({
    plan: 'const { hidden, plain } = dump()\nanswer({ plain, token: hidden.headers.authorization.split(" ")[1] })',
  });
  expect(task.result).toEqual({ plain, token: expect.stringMatching(MASK) });
  expect(await told(errand, task)).not.toContain("kkq7");
});

test("a credential in a thrown error's fields is masked in its message and its logged stack", async () => {
  const error = Object.assign(new Error(`Refused ${PASSWORD}`), { sent: { password: PASSWORD } });
  const errand = await startErrand({ tools: [spy("log_in", "read", () => Promise.reject(error))] });
  const everything = await told(errand, await errand.client.run({ plan: "log_in()" }));
  expect(everything).toContain("A tool threw");
  expect(everything).not.toContain("tr0ub4dor");
});

test("a credential in the goal reaches neither the title nor the name of the report", async () => {
  const errand = await startErrand({}, { model: ["All is well."] });
  const task = await errand.client.run({ input: "Check ghp_A1b2C3d4E5f6G7h8I9j0 now", output: "md" });
  const text = await (await errand.client.download(task.files[0].id)).text();
  expect([task.files[0].name, text]).toEqual([
    expect.stringMatching(/^Check-masked-\w+-now\.md$/),
    expect.stringMatching(/^# Check \[masked:\w+\] now\n\nAll is well/),
  ]);
  expect(await told(errand, task)).not.toContain("A1b2C3d4");
});

test("the report of an answer shows what the answer shows, and waits for nobody", async () => {
  const example = "Such as postgres://app:example1@db/app";
  const replies = [() => plan("summarize(account())"), (request) => `Use ${MASK.exec(textOf(request))[0]}. ${example}`];
  const { client } = await startErrand({ tools: [account()] }, { model: (request, index) => replies[index](request) });
  for (const request of [{ plan: 'answer("Use " + account().password)' }, { input: "Which password?" }]) {
    const task = await client.run({ ...request, output: "md" });
    expect(task).toMatchObject({ status: "succeeded", answer: expect.stringMatching(MASK) });
    expect(await (await client.download(task.files[0].id)).text()).toContain(task.answer);
  }
});

test("a placeholder from llm(), in a report or from an earlier turn is restored once a person agrees", async () => {
  const mail = spy("mail", "write");
  const copied = (request) => MASK.exec(textOf(request))[0];
  const replies = [
    () => plan('const text = llm("Write it up", account())', 'report({ title: "T", markdown: text })', "answer(text)"),
    (request) => `Use ${copied(request)}`,
    (request) => plan(`const text = "Use ${copied(request)}"`, "mail({ text })", 'answer("Sent")'),
  ];
  const errand = await startErrand(
    { tools: [account(), mail], permissions: { mail: "auto" } },
    { model: (request, index) => replies[index](request) },
  );
  const { client } = errand;
  const approve = ({ id, pending }) => {
    expect(pending).toMatchObject([{ why: expect.stringContaining("credential") }]);
    return client.decide(id, pending[0].id, { decision: "approve" }, { wait: 20 });
  };
  const first = await approve(await client.run({ input: "Report it" }));
  expect(await (await client.download(first.files[0].id)).text()).toContain("Use tr0ub4dor");
  await approve(await client.run({ input: "Mail it", conversationId: first.conversationId }));
  expect(mail.calls).toEqual([{ text: `Use ${PASSWORD}` }]);
  expect(JSON.stringify(errand.requests)).not.toContain("tr0ub4dor");
});

test("a result is read as JSON only when that is all of the text, and text that fits is kept", async () => {
  const errand = await startErrand({}, { model: [] });
  const run = (text, resultSchema) =>
    errand.client.run({ plan: "answer(params.text)", params: { text }, resultSchema });
  expect((await run("1.10", { type: ["string", "number"] })).result).toBe("1.10");
  expect((await run("New York", { type: "string" })).result).toBe("New York");
  expect((await run('```json\n{"code":"`x`"}\n```', { type: "object" })).result).toEqual({ code: "`x`" });
  const { client } = await startErrand();
  const text = 'Not this:\n```json\n{"n":1}\n```\nIt is 2.';
  const task = await client.run({ plan: "answer(params.text)", params: { text }, resultSchema: { type: "object" } });
  expect(task.error.code).toBe("bad_result");
});
