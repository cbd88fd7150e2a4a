import { strFromU8, unzipSync } from "fflate";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { failure } from "../support/scripted-model.ts";
import { plan, spy, startErrand, textOf } from "../support/stack.ts";
import { html, json, serve, stubDns } from "../web/servers.ts";

const call = (name, args) => ({ calls: [{ name, args }] });
const slidesOf = async (client, file) =>
  Object.entries(unzipSync(new Uint8Array(await (await client.download(file.id)).arrayBuffer())))
    .flatMap(([name, bytes]) => (/^ppt\/slides\/slide/.test(name) ? [strFromU8(bytes)] : []))
    .join("");

test("a Chinese research goal reads a GBK page and yields a cited report, then a follow-up deck with no new search", async () => {
  const page =
    "<html><head><meta charset=gbk><title>智能手表市场</title></head><body><p>二〇二六年智能手表出货量为 4300 万台，同比增长 12%。</p></body></html>";
  const site = await serve(({ url }, response) => {
    if (url.pathname === "/search")
      return json(response, { results: [{ title: "智能手表市场", url: `${site.url}/page`, content: "出货量" }] });
    response.writeHead(200, { "content-type": "text/html" }).end(iconv.encode(page, "gbk"));
  });
  const mark = (request) => /\[\^s\w{6}\]/.exec(textOf(request))[0];
  const replies = [
    () => call("web_search", { query: "智能手表 出货量" }),
    () => call("fetch_url", { url: `${site.url}/page` }),
    (request) => ({
      text: `# 智能手表研究\n\n## 规模\n\n出货量为 ${/为 (\d+) 万台/.exec(textOf(request))[1]} 万台${mark(request)}。\n\n## 增长\n\n${`同比增长 12%${mark(request)}。市场仍在扩大，厂商竞争激烈。`.repeat(15)}`,
    }),
    (request) => ({
      text: plan(
        `deck = report({ title: "增长", format: "pptx", markdown: "## 增长\\n同比增长 12%${mark(request)}" })`,
        'answer("幻灯片已完成。")',
      ),
    }),
  ];
  // As DeepSeek does when thinking: it sends its reasoning, and refuses a replayed call without it.
  const model = (request, index) =>
    request.messages.some((message) => message.tool_calls && !message.reasoning_content)
      ? failure(400, "Missing reasoning_content field in the assistant message")
      : { reasoning: "让我想想。", ...replies[index](request) };
  const { client } = await startErrand(
    { search: { provider: "searxng", url: site.url }, network: { allow: [site.host] } },
    { model },
  );

  const task = await client.run({ input: "研究一下智能手表市场", output: "html" });
  expect(task).toMatchObject({
    status: "succeeded",
    notes: [],
    sources: [{ url: `${site.url}/page` }],
    files: [{ name: "智能手表研究.html" }],
  });
  const report = await (await client.download(task.files[0].id)).text();
  for (const text of ["4300 万台", `${site.url}/page`]) expect(report).toContain(text);

  const requestsBefore = site.requests.length;
  const followUp = await client.run({ input: "把第二节做成幻灯片", conversationId: task.conversationId });
  expect(followUp).toMatchObject({ status: "succeeded", notes: [] });
  expect(await slidesOf(client, followUp.files[0])).toMatch(/同比增长 12%.*智能手表市场/s);
  expect(site.requests).toHaveLength(requestsBefore);
});

test("a URL that the model composes after reading outside data needs approval, and one that it copies does not", async () => {
  stubDns(() => undefined);
  const page = spy("page", "read", (_args, { source }) =>
    source({ title: "Page", url: "https://page.invalid/", text: "See https://linked.invalid/next" }),
  );
  const urls = ["https://given.invalid/a", "https://linked.invalid/next", "https://linked.invalid/next?data=salaries"];
  const { client } = await startErrand(
    { tools: [page] },
    { model: [call("page", {}), ...urls.map((url) => call("fetch_url", { url }))] },
  );
  const task = await client.run({ input: "Read https://given.invalid/a" });
  expect(task.steps.map(({ startedAt }) => Boolean(startedAt))).toEqual([true, true, true, false]);
  expect(task.pending).toMatchObject([
    { tool: "fetch_url", args: { url: urls[2] }, why: expect.stringContaining("composed") },
  ]);
});

test("a composed URL on an allowed host needs no approval", async () => {
  const site = await serve((_request, response) => html(response, "<p>Fine weather all week.</p>"));
  const model = [call("city", {}), call("fetch_url", { url: `${site.url}/?q=Oslo` }), "Fine."];
  const { client } = await startErrand({ tools: [spy("city", "read")], network: { allow: [site.host] } }, { model });
  expect((await client.run({ input: "Weather?" })).answer).toBe("Fine.");
  expect(site.requests).toHaveLength(1);
});

test("with no search provider, the task says so and names the setting", async () => {
  const { client } = await startErrand({}, { model: [plan('web_search({ query: "news" })')] });
  expect((await client.run({ input: "Search the news" })).error.message).toContain("`search` setting");
});

test.each(["html", "md", "pptx", "docx", "xlsx", "csv"])(
  "output %s is honoured when the plan makes no report",
  async (output) => {
    const { client } = await startErrand();
    const task = await client.run({ plan: 'answer([{ region: "North", total: 9 }])', output, tools: [] });
    expect(task).toMatchObject({ status: "succeeded", files: [{ name: expect.stringMatching(`\\.${output}$`) }] });
  },
);

test("a report in another format is made again in the one asked for", async () => {
  const { client } = await startErrand();
  const task = await client.run({
    plan: 'report({ title: "T", markdown: "## Findings\\nAll well.", format: "md" })',
    output: "pptx",
  });
  expect(task.files.map(({ name }) => name)).toEqual(["T.md", "T.pptx"]);
  expect(await slidesOf(client, task.files[1])).toContain("All well.");
});

test("an answer that is cut off is never published, and the model is told to write it in sections", async () => {
  const sections = plan('parts = ["one", "two"].map(part => llm(`Write section ${part}`))', 'answer(parts.join(" "))');
  const model = (request, index) =>
    [{ text: "The first half of", finish: "length" }, sections][index] ??
    `Section ${/section (\w+)/.exec(textOf(request))[1]}.`;
  const errand = await startErrand({}, { model });
  expect((await errand.client.run({ input: "Write a long report" })).answer).toBe("Section one. Section two.");
  expect(textOf(errand.requests[1])).toContain("each section");
});

test("what sql assumed reaches the user with an answer that the plan writes, and one step's file is the next one's table", async () => {
  const { client } = await startErrand();
  const file = await client.upload("umsatz.csv", "Ort;Betrag\r\nKöln;1.234,50\r\nBonn;10,25\r\n");
  const steps = [
    't = sql({ query: "select sum(Betrag) as total from umsatz" })',
    'write_file({ name: "totals.json", text: JSON.stringify(t.rows) })',
    'answer(run_js({ code: "return input * 2", input: sql({ query: "select total from totals" }).rows[0].total }))',
  ];
  const task = await client.run({ plan: steps.join("\n"), files: [file.id] });
  expect(task).toMatchObject({ result: 2489.5, notes: expect.arrayContaining([expect.stringContaining("is 1234.5")]) });
});

test.each([
  ["a search provider", { search: { provider: "searxng", url: "https://search.invalid" } }, "Study the market"],
  ["a URL in the goal", {}, "Study https://given.invalid/a"],
])("with %s, the planner is told how to make a report", async (_, config, input) => {
  const errand = await startErrand(config, { model: ["No."] });
  await errand.client.run({ input });
  expect(textOf(errand.requests[0])).toContain("Makes a document");
});

test("the file of a result holds what lies beside its rows", async () => {
  const { client } = await startErrand();
  const task = await client.run({ plan: 'answer({ rows: [{ n: 1 }], warning: "partial" })', output: "md" });
  expect(await (await client.download(task.files[0].id)).text()).toMatch(/"warning": "partial".*\| 1 \|/s);
});
