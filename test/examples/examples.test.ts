import { expect, test } from "vitest";
import { loadConfig } from "../../infra/project/load-config.ts";
import { plan, startErrand, textOf } from "../support/stack.ts";

const example = (name) => loadConfig(`examples/${name}/errand.config.ts`);
const SENTENCE = "我是一个非常聪明的人工智能助手";
const countIn = (request) => /"count":(\d+)/.exec(textOf(request))[1];

test.each([
  [
    "natively",
    true,
    (request) => ({
      calls: [
        {
          name: request.tools.find((tool) => tool.function.description.includes("多少个字")).function.name,
          args: { text: SENTENCE },
        },
      ],
    }),
  ],
  [
    "through the text protocol",
    false,
    () =>
      `Thought: 数一数。\nAction: 文本字数计算工具\nAction Input: {"text": "${SENTENCE}"}\nObservation: {"count":99}`,
  ],
])("the sentence is counted as 15 %s, and a follow-up remembers it", async (_how, toolCalling, callTool) => {
  const prefix = toolCalling ? "" : "Final Answer: ";
  const replies = [
    callTool,
    (request) => `${prefix}共 ${countIn(request)} 个字。`,
    (request) => `${prefix}${/共 (\d+)/.exec(textOf(request))[1] * 2}`,
  ];
  const config = { ...(await example("word-count")), models: { planner: { model: "scripted", toolCalling } } };
  const errand = await startErrand(config, { model: (request, index) => replies[index](request) });

  const first = await errand.client.run({ input: `“${SENTENCE}”有多少个字？`, mode: "react" });
  expect(first).toMatchObject({ answer: "共 15 个字。", steps: [{ tool: "文本字数计算工具", output: { count: 15 } }] });
  expect(
    await errand.client.run({ input: "乘以 2 呢？", mode: "react", conversationId: first.conversationId }),
  ).toMatchObject({ answer: "30", steps: [] });
  expect(Boolean(errand.requests[0].tools)).toBe(toolCalling);
});

test("market research recovers from an empty search, and ends in a cited report", async () => {
  const replies = [
    () => plan('market = search_market({ query: "smart watches" })', "feedback = user_feedback()", "summarize()"),
    () =>
      plan(
        'market = search_market({ query: "wearables" })',
        "rivals = market.studies[0].brands.map(brand => competitor_profile({ brand }))",
        "summarize()",
      ),
    (request) =>
      `# Smart watches\n\nWearables shipped 182 million units${/\[\^s\w{6}\]/.exec(textOf(request))[0]}. Aster leads.`,
  ];
  const errand = await startErrand(await example("market-research"), {
    model: (request, index) => replies[index](request),
  });
  const task = await errand.client.run({ input: "Research the smart watch market", output: "html" });

  expect((await errand.client.trace(task.id)).filter(({ event }) => event === "reflection")).toMatchObject([
    { data: { cause: "nothing_found" } },
  ]);
  expect(task.steps.filter(({ tool }) => tool === "competitor_profile")).toHaveLength(3);
  expect(textOf(errand.requests[2])).toContain("short battery life");
  expect(task).toMatchObject({ status: "succeeded", notes: [], files: [{ name: "Smart-watches.html" }] });
  expect(await (await errand.client.download(task.files[0].id)).text()).toContain("Wearables market, 2026");
});

test("a flight is booked after approval above 700, an email is sent below it, and a bad ID runs nothing", async () => {
  const { client } = await startErrand(await example("flight-booking"));
  const book = (customer) => client.run({ workflow: "book", params: { customer, from: "SHA", to: "PEK" } });

  const { id, pending } = await book("11010519491231002X");
  expect(pending).toMatchObject([{ tool: "book_flight", args: { flight: "XA205" } }]);
  expect((await client.decide(id, pending[0].id, { decision: "approve" }, { wait: 20 })).answer).toMatch(
    /^Booked XA205: \w{6}$/,
  );
  expect(await book("440524188001010014")).toMatchObject({
    status: "succeeded",
    files: [{ name: "email.txt" }],
    decisions: [],
  });
  expect((await book("110105194912310021")).error.message).toContain("check digit");
});
