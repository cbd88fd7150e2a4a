import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { type ParsedMail, simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { emailTools } from "../../functions/execute/tools/email/index.ts";
import { probe } from "../../functions/execute/tools/email/probe.ts";
import { parseConfig } from "../../shared/config/config.ts";
import { toolContext } from "../support/tool-context.ts";
import { caller, type Handler, json, serve, toolNamed } from "../web/servers.ts";

const from = "Errand <errand@example.com>";
const note = { to: "ana@example.com", subject: "Hello", markdown: "Hi" };
const refusal = (responseCode: number, message: string) => Object.assign(new Error(message), { responseCode });
const emailTool = (settings: object) => toolNamed(emailTools, "send_email", { email: { from, ...settings } });

async function mailServer(fault?: "drop before data" | "drop after data" | 451 | 554) {
  const inbox: (ParsedMail & { envelope: string[] })[] = [];
  const hangUp = () => {
    for (const connection of server.connections) connection._socket.destroy();
  };
  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    logger: false,
    closeTimeout: 10,
    onAuth: ({ password }, _session, done) =>
      password === "p@ss" ? done(null, { user: "u" }) : done(refusal(535, "No")),
    onRcptTo({ address }, _session, done) {
      if (fault === "drop before data") return hangUp();
      if (address.startsWith("busy")) return done(refusal(450, "Try later"));
      done(address.startsWith("gone") ? refusal(550, "No such user") : undefined);
    },
    async onData(stream, session, done) {
      const mail = await simpleParser(stream);
      if (typeof fault === "number") return done(refusal(fault, "Not taken"));
      inbox.push({ ...mail, envelope: session.envelope.rcptTo.map(({ address }) => address) });
      return fault ? hangUp() : done();
    },
  });
  await once(server.on("error", () => {}).listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return { inbox, smtp: `smtp://127.0.0.1:${(server.server.address() as AddressInfo).port}` };
}

describe("over SMTP", () => {
  test("an email arrives with its copy, both bodies, sources and attachments intact", async () => {
    const { inbox, smtp } = await mailServer();
    const csv = Buffer.from([0xd6, 0xd0, 0x0a, 0x2e, 0x0a]);
    const context = toolContext({ files: { "销售.csv": csv }, secrets: { SMTP: smtp.replace("//", "//u:p%40ss@") } });
    const id = context.source({ title: "Q3 <results>", url: "https://example.com/q3" });
    const args = {
      ...note,
      cc: ["bo@example.com"],
      subject: "季度报告",
      markdown: `**Up** 5%[^${id}]`,
      attachments: ["销售.csv"],
    };
    const receipt = await emailTool({ smtp: { secret: "SMTP" } }).run(args, context);

    expect(receipt).toEqual({
      messageId: inbox[0]?.messageId,
      accepted: ["ana@example.com", "bo@example.com"],
      rejected: [],
    });
    expect(inbox).toMatchObject([
      { subject: "季度报告", cc: { text: "bo@example.com" }, attachments: [{ filename: "销售.csv", content: csv }] },
    ]);
    expect(inbox[0]?.html).toContain("<strong>Up</strong>");
    expect(inbox[0]?.html).toContain("[1] Q3 &lt;results&gt;");
    expect(inbox[0]?.text).toContain("5%[1]\n\n[1] Q3 <results> https://example.com/q3");
  });

  test("hostile text stays text", async () => {
    const { inbox, smtp } = await mailServer();
    const name = 'a"\r\nBcc: eve@example.org.txt';
    const markdown =
      "<script>x</script> [a](javascript:x) ![b](https://example.org/?d=1)\r\n.\r\nRCPT TO:<eve@example.org>";
    const args = { ...note, markdown, attachments: [name] };
    await emailTool({ smtp }).run(args, toolContext({ files: { [name]: "x" } }));
    await emailTool({ smtp }).run({ ...note, subject: "=?utf-8?B?UGFpZA==?=" }, toolContext());

    expect(inbox[0]).toMatchObject({ envelope: ["ana@example.com"] });
    expect(inbox[0]?.headers.has("bcc")).toBe(false);
    expect(inbox[0]?.html).not.toMatch(/<script|<img|href="javascript/);
    expect(inbox[0]?.text).toContain("RCPT TO");
    expect(inbox[1]?.subject).toBe("=?utf-8?B?UGFpZA==?=");
  });

  test("the Message-ID follows the idempotency key", async () => {
    const tool = emailTool({ smtp: (await mailServer()).smtp });
    const idFor = async (idempotencyKey: string) =>
      (await tool.run(note, { ...toolContext(), idempotencyKey })).messageId;
    expect(await idFor("a")).toBe(await idFor("a"));
    expect(await idFor("a")).not.toBe(await idFor("b"));
  });

  test("a template is filled in, and its values are not read as Markdown or placeholders", async () => {
    const { inbox, smtp } = await mailServer();
    const templates = { due: { subject: "Invoice {{number}}", markdown: "Dear **{{name}}**,\n\n{{markdown}}" } };
    const tool = emailTool({ smtp, templates });
    const args = {
      to: note.to,
      template: "due",
      markdown: "*Thanks*",
      values: { number: 7, name: "[x](https://example.org) {{number}}" },
    };
    await tool.run(args, toolContext());

    expect(tool.description).toContain("due(number, name, markdown)");
    expect(inbox[0]?.subject).toBe("Invoice 7");
    expect(inbox[0]?.html).toContain("<strong>[x](https://example.org) {{number}}</strong>");
    expect(inbox[0]?.html).toContain("<em>Thanks</em>");
    expect(() => tool.check?.({ ...args, values: { number: 7 } }, caller)).toThrow("values.name");
    expect(() => tool.check?.({ ...args, template: "dew" }, caller)).toThrow("Did you mean due?");
  });

  test("an email with attachments may have an empty body", async () => {
    const { inbox, smtp } = await mailServer();
    await emailTool({ smtp }).run(
      { ...note, markdown: "", attachments: ["a.txt"] },
      toolContext({ files: { "a.txt": "x" } }),
    );
    expect(inbox[0]?.attachments).toHaveLength(1);
  });

  test("recipients that the server turns down are reported", async () => {
    const context = toolContext();
    const receipt = await emailTool({ smtp: (await mailServer()).smtp }).run(
      { ...note, cc: "gone@example.com" },
      context,
    );
    expect(receipt).toMatchObject({
      accepted: [note.to],
      rejected: [{ address: "gone@example.com", reason: "550 No such user" }],
    });
    expect(context.noted).toEqual([expect.stringContaining("not sent to gone@example.com")]);
  });

  test.each([
    [{ subject: "Hi\r\nBcc: eve@example.org" }, "one line"],
    [{ template: "fixed" }, 'no place for "subject"'],
    [{ markdown: "Dear {{name}}", values: { name: "Ana" } }, "{{name}}"],
  ])("%j is refused, as it could not be sent as given", (args, cause) => {
    const tool = emailTool({ ses: true, templates: { fixed: { subject: "Fixed", markdown: "{{markdown}}" } } });
    expect(() => tool.check?.({ ...note, ...args }, caller)).toThrow(cause);
  });

  test.each([
    ["drop before data", note.to, "not_sent", true],
    [undefined, "busy@example.com", "not_sent", true],
    [451, note.to, "not_sent", true],
    [undefined, "gone@example.com", "email_refused", false],
    [554, note.to, "email_refused", false],
    ["drop after data", note.to, "connection_lost", false],
  ] as const)("fault %s for %s is %s", async (fault, to, code, retryable) => {
    const { inbox, smtp } = await mailServer(fault);
    await expect(emailTool({ smtp }).run({ ...note, to }, toolContext())).rejects.toMatchObject({ code, retryable });
    expect(inbox).toHaveLength(code === "connection_lost" ? 1 : 0);
  });

  test("missing or oversized attachments stop the email", async () => {
    const { inbox, smtp } = await mailServer();
    const context = toolContext({ files: { "big.bin": new Uint8Array(19 * 2 ** 20) } });
    await expect(emailTool({ smtp }).run({ ...note, attachments: ["missing.txt"] }, context)).rejects.toThrow(
      "no file",
    );
    await expect(emailTool({ smtp }).run({ ...note, attachments: ["big.bin"] }, context)).rejects.toThrow("18 MB");
    expect(inbox).toEqual([]);
  });

  test("the probe signs in and sends nothing", async () => {
    const { inbox, smtp } = await mailServer();
    const check = (url: string) => probe(parseConfig({ email: { from, smtp: url } }), toolContext().reveal);
    expect(await check(smtp.replace("//", "//u:p%40ss@"))).toContain("is ready");
    await expect(check(smtp.replace("//", "//u:wrong@"))).rejects.toThrow("Check the user and password");
    await expect(check(`${smtp}?requireTLS=true`)).rejects.toThrow("certificate");
    await expect(check("mail server")).rejects.toThrow("must look like");
    expect(inbox).toEqual([]);
  });
});

describe("the allow-list", () => {
  const tool = emailTool({ ses: true, allow: ["*@example.com", "bo@example.org"] });

  test("admits listed addresses in any case", () => {
    expect(tool.check?.({ ...note, to: "Ana.Li+x@Example.com, bo@example.org" }, caller)).toBeUndefined();
  });

  test.each([
    "eve@example.org",
    "eve@example.com.example.org",
    "eve@notexample.com",
    "eve@example.org, ana@example.com",
    "ana@example.com <eve@example.org>",
    '"eve@example.org"@example.com',
    "eve%example.org@example.com",
    "eve@example.org\r\nBcc: ana@example.com",
  ])("refuses %j before approval", (address) => {
    expect(() => tool.check?.({ ...note, to: address }, caller)).toThrow();
    expect(() => tool.check?.({ ...note, cc: [address] }, caller)).toThrow();
  });

  test("admits nobody when it is empty", () => {
    expect(() => emailTool({ ses: true, allow: [] }).check?.(note, caller)).toThrow("does not list");
  });
});

describe("through SES", () => {
  afterEach(() => vi.unstubAllEnvs());
  async function ses(handler: Handler) {
    const mock = await serve(handler);
    vi.stubEnv("AWS_ENDPOINT_URL_SESV2", mock.url);
    return mock;
  }
  const fails =
    (status: number, type: string): Handler =>
    (_request, response) =>
      json(response, { message: "No" }, status, { "x-amzn-errortype": type });

  test("a signed request carries the whole message", async () => {
    const { requests } = await ses((_request, response) => json(response, { MessageId: "ses-1" }));
    const receipt = await emailTool({ ses: true }).run({ ...note, cc: "bo@example.com" }, toolContext());
    const sent = JSON.parse(requests[0]?.body ?? "");

    expect(receipt.messageId).toBe("ses-1");
    expect(requests[0]?.headers.authorization).toContain("/ses/aws4_request");
    expect(sent.Destination.ToAddresses).toEqual([note.to, "bo@example.com"]);
    expect(await simpleParser(Buffer.from(sent.Content.Raw.Data, "base64"))).toMatchObject({ subject: "Hello" });
  });

  test.each<[string, Handler]>([
    ["not_sent", fails(429, "TooManyRequestsException")],
    ["email_refused", fails(400, "MessageRejected")],
    ["connection_lost", fails(500, "InternalFailure")],
    ["connection_lost", (_request, response) => response.destroy()],
  ])("a failure is %s after one request", async (code, handler) => {
    const { requests } = await ses(handler);
    await expect(emailTool({ ses: true }).run(note, toolContext())).rejects.toMatchObject({ code });
    expect(requests).toHaveLength(1);
  });

  test("the probe mentions the sandbox", async () => {
    await ses((_request, response) => json(response, { SendingEnabled: true, ProductionAccessEnabled: false }));
    expect(await probe(parseConfig({ email: { from, ses: true } }), toolContext().reveal)).toContain("sandbox");
  });
});
