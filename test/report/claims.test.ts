import fc from "fast-check";
import { strFromU8, unzipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { checkCitations } from "../../shared/answer/citations.ts";
import { fingerprint } from "../../shared/util/json.ts";
import { plan, spy, startErrand } from "../support/stack.ts";

const SURVEY = "https://example.org/survey";
const MADE_UP = "https://example.net/made-up";
const MARK = `[^s${fingerprint(SURVEY).slice(0, 6)}]`;
const NOT_RETRIEVED = `This task did not retrieve the link ${MADE_UP}`;

const tools = () => [
  spy("study", "read", (_args, { source }) => ({
    id: source({ title: "Survey", url: SURVEY, text: "Staff: 250" }),
    csv: "id,link,n\n4,https://example.org/tickets/4,7",
  })),
  spy("order", "read", () => ({ status: "shipped" })),
];

/** The model's replies that deliver a text in each way, after a call. */
const WAYS = {
  "a model's answer": (call, text) => [plan(call, "summarize()"), text],
  "a plan's answer()": (call, text) => [plan(`r = ${call}`, `if (r) answer(${JSON.stringify(text)})`)],
  "a report": (call, text, format = "md") => [
    plan(
      `r = ${call}`,
      `if (r) report({ title: "T", format: "${format}", markdown: ${JSON.stringify(text)} })`,
      'answer("Done.")',
    ),
  ],
};

async function startDelivering(way) {
  let replies = [];
  const { client } = await startErrand({ tools: tools() }, { model: () => replies.shift() });
  const attached = await client.upload("report-north.csv", "region,n\nNorth,1\n");
  return async (text, { call = "study({})", input = "Go", format = undefined } = {}) => {
    replies = WAYS[way](call, text, format);
    const task = await client.run({ input, files: [attached.id] });
    expect(task.status).toBe("succeeded");
    if (way !== "a report") return { text: task.answer, notes: task.notes, files: task.files };
    const bytes = new Uint8Array(await (await client.download(task.files[0].id)).arrayBuffer());
    const parts = /x$/.test(format ?? "") ? Object.values(unzipSync(bytes)) : [bytes];
    const whole = parts.map((part) => strFromU8(part)).join("");
    return { text: whole.replace(/^# T\n\n|\n$/g, ""), notes: task.notes };
  };
}

describe.each(Object.keys(WAYS))("%s", { timeout: 120_000 }, (way) => {
  test("is passed on unchanged, with no note", async () => {
    const deliver = await startDelivering(way);
    for (const text of [
      "I exported it to report-south.csv.",
      "Your ticket is [S123456], or [s123456], [^S123456] or [^s12345].",
      "It is old[^1].\n\n[^1]: Ibid.",
      "Mine[^s000000].\n\n[^s000000]: My own note.",
      "Read [the guide](docs/guide.md) and [below](#usage).",
      "Please find attached invoice.pdf. I have saved the deck as deck.pptx.",
      "Eat well.\n\n## Sources\n\n### Of protein\n\n- Beans",
      "Write `[^s000000]`.\n\n```\n[^s000000]\n```",
    ]) {
      expect(await deliver(text, { call: "order({})" })).toMatchObject({ text, notes: [] });
    }
  });

  test("loses only a source mark that names no source, and says nothing of figures", async () => {
    const deliver = await startDelivering(way);
    const { text, notes } = await deliver(`It is worth $250 billion${MARK}, or $9 billion [^s000000].`);
    expect(text.split("\n")[0]).toBe(`It is worth $250 billion${way === "a report" ? "\\[1]" : MARK}, or $9 billion.`);
    expect(notes).toEqual(["Removed the citation s000000, which names no source that was retrieved."]);
  });

  test("keeps a reference that was never retrieved, in any layout, with a note", async () => {
    const deliver = await startDelivering(way);
    for (const list of [
      `## Sources\n\n- [Survey](${SURVEY})\n- [Study](${MADE_UP})`,
      `**Bronnen:** ${MADE_UP}.`,
      `| Source |\n|-|\n| ${MADE_UP} |`,
      `[^1]: ${MADE_UP}`,
      `[1]: ${MADE_UP}`,
      `参考：${MADE_UP}。`,
      `As \`${MADE_UP}\` shows.`,
    ]) {
      const given = `It grew.\n\n${list}`;
      const { text, notes } = await deliver(given);
      if (way === "a report") expect(text).toContain(MADE_UP);
      else expect(text).toBe(given);
      expect(notes).toEqual([NOT_RETRIEVED]);
    }
  });

  test("has no note on a link that the user, a source or a result gave", async () => {
    const deliver = await startDelivering(way);
    const text = `See ${MADE_UP}, http://www.example.org/survey/#top and https://example.org/tickets/4了解详情。`;
    expect((await deliver(text, { input: `Compare with ${MADE_UP}.` })).notes).toEqual([]);
  });
});

test.each(["html", "docx", "pptx", "xlsx"])(
  "a %s report keeps the text's own sources, footnotes and links",
  { timeout: 60_000 },
  async (format) => {
    const deliver = await startDelivering("a report");
    const markdown = `Up ${SURVEY}${MARK} by [the guide](docs/guide.md)[^1].\n\n[^1]: Ibid.\n\n## References\n\n- Our own words ${MARK}`;
    const { text } = await deliver(markdown, { format });
    for (const part of ["docs/guide.md", "[^1]: Ibid.", "References", "Our own words"]) expect(text).toContain(part);
    expect(text).not.toContain(MARK.slice(2, -1));
  },
);

test("a reference in a report's data gets a note too", async () => {
  const data = `{ sources: [{ id: study({}).id, url: "${SURVEY}" }, { url: "${MADE_UP}" }] }`;
  const model = [plan(`report({ title: "T", markdown: "", data: ${data} })`, 'answer("Done.")')];
  const { client } = await startErrand({ tools: tools() }, { model });
  expect((await client.run({ input: "Go" })).notes).toEqual([NOT_RETRIEVED]);
});

test("a listed link gets a note even with no research, and the answer keeps every byte", async () => {
  const answer = `  Sales rose.\r\n\r\nSources:\r\n- ${MADE_UP}\n\n`;
  const { client } = await startErrand({}, { model: [plan(`answer(${JSON.stringify(answer)})`)] });
  expect(await client.run({ input: "How are sales?" })).toMatchObject({ answer, notes: [NOT_RETRIEVED] });
});

test("a link that a caller's own plan builds gets no note", async () => {
  const { client } = await startErrand({ tools: tools() });
  const task = await client.run({ plan: 'answer("https://example.org/view/" + study({}).id)' });
  expect(task).toMatchObject({ status: "succeeded", notes: [] });
});

test("a long answer after research makes no report that nobody asked for", async () => {
  const deliver = await startDelivering("a model's answer");
  const text = "North leads. ".repeat(200).trim();
  expect(await deliver(text, { call: 'sql({ query: "SELECT 1 AS n" })' })).toEqual({ text, notes: [], files: [] });
});

test("nothing but an unknown mark ever leaves a text", () => {
  const pieces = [MARK, "[^s000000]", "[^1]", "[S123456]", MADE_UP, "word", " ", "\n", "\r\n", "`", "```", "|", "- "];
  const evidence = { sources: [{ id: MARK.slice(2, -1), title: "Survey", text: "" }], results: [] };
  const rest = (text) => text.replace(/ *\[\^s000000\]| +/g, "");
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 30 }), (parts) => {
      const text = parts.join("");
      const { markdown, notes } = checkCitations(text, evidence);
      expect(rest(markdown)).toBe(rest(text));
      expect(notes.length).toBe(markdown === text ? 0 : 1);
    }),
    { seed: 5, numRuns: 500 },
  );
});
