import type { HandlerContext } from "../runtime/context.ts";
import type { Journal } from "../store/journal.ts";
import { maskerOf } from "../task/masker.ts";
import type { ReportFormat } from "../task/schema.ts";
import { goalOf, type StepState, threadOf } from "../task/state.ts";
import { isObject, type Json, type JsonObject } from "../util/json.ts";
import { clip } from "../util/text.ts";
import { type NamedRows, queryTables, splitResult } from "./answer-tables.ts";
import { isSpreadsheet, reportsOf, unreportedQueries } from "./basis.ts";
import { labelOf, titleOf } from "./label.ts";
import type { Outcome } from "./publish.ts";

/** The plan that makes what the task's `output` still calls for. */
type OwedReport = { plan: string; params: JsonObject; notes: string[] };

export async function owedReport(ctx: HandlerContext, outcome: Outcome): Promise<OwedReport | undefined> {
  const { services, journal } = ctx;
  const { task, files } = journal.state;
  const format = task.request.output;
  const tool = services.manifest.tools.find(({ traits }) => traits?.makes === "report")?.name;
  if (!format || !tool) return undefined;
  const made = (await reportsOf(ctx)).map(({ args }) => args);
  const isMade = made.some((args) => (args.format ?? "html") === format);
  // A later report of the same title is a redraft.
  const reports: JsonObject[] = isMade
    ? []
    : [...new Map(made.map((args) => [args.title, { ...args, format }])).values()];
  const queries = isSpreadsheet(format) ? await unreportedQueries(ctx) : [];
  const notes: string[] = [];
  if (made.length === 0 || queries.length > 0) reports.push(await reportOfAnswer(journal, outcome, format, queries));
  if (made.length > 0 && queries.length > 0) {
    notes.push(`The plan's report leaves out some of the task's queries, so they are in another ${format} file.`);
  }
  const alike = files.flatMap(({ name }) => (name.toLowerCase().endsWith(`.${format}`) ? [name] : []));
  if (!isMade && alike.length > 0) {
    notes.push(
      `The ${format} report is a file of its own, apart from what steps wrote: ${clip(alike.join(", "), 300)}.`,
    );
  }
  if (reports.length > 1)
    return { plan: `for (const args of params.reports) ${tool}(args)`, params: { reports }, notes };
  return reports[0] && { plan: `${tool}(params)`, params: reports[0], notes };
}

async function reportOfAnswer(
  journal: Journal,
  outcome: Outcome,
  format: ReportFormat,
  queries: StepState[],
): Promise<JsonObject> {
  const { state } = journal;
  // As in the task's view, a plan's answer is masked, and a model's stands as it was written.
  const { answer, result } = threadOf(state).at(-1)?.form === "answer" ? outcome : maskerOf(state).value(outcome);
  const heading = /^# +(\S.{0,299})\n/.exec(answer ?? "");
  const title = heading?.[1] ?? clip(maskerOf(state).text(goalOf(state.task)).split("\n")[0] ?? "", 80);
  const text = answer?.slice(heading?.[0].length);
  const { tables, rest } = splitResult(result, state);

  if (isSpreadsheet(format)) {
    const others = rowsOf(rest);
    const summary = others ? [{ name: tables.length ? "Summary" : "", rows: others }] : [];
    const data = datasetsOf(await queryTables(journal, queries, [...tables, ...summary]));
    return { title, markdown: text ?? (others ? "" : asCode(rest)), format, data };
  }
  const data = datasetsOf(tables);
  const sections = Object.keys(data).map((name, at) => {
    const block = `~~~table\n${JSON.stringify({ data: name })}\n~~~`;
    return tables[at]?.name ? `## ${escaped(name)}\n\n${block}` : block;
  });
  const opening = text ?? (format === "md" ? asCode(rest) : asList(rest));
  return { title, markdown: [opening, ...sections].filter(Boolean).join("\n\n"), format, data };
}

function escaped(text: string): string {
  return text.replace(/[\\`*_[\]<&#~]/g, "\\$&");
}

/** Plain values as a list, since nobody wants JSON on a slide. */
function asList(value: Json | undefined): string {
  const entries = isObject(value) ? Object.entries(value) : [];
  const isPlain = entries.every(([key, item]) => typeof item !== "object" && !`${key}${item}`.includes("\n"));
  if (entries.length === 0 || !isPlain) return asCode(value);
  return entries.map(([key, item]) => `- ${escaped(`${titleOf(key)}: ${item}`)}`).join("\n");
}

function asCode(value: Json | undefined): string {
  return value === undefined ? "" : `\`\`\`json\n${JSON.stringify(value, null, 2)}\n\`\`\``;
}

/** An object is one row, and a list of values is one column. */
function rowsOf(value: Json | undefined): JsonObject[] | undefined {
  const rows = Array.isArray(value) ? value.map((item) => ({ value: item })) : isObject(value) ? [value] : [];
  return rows.some((row) => Object.keys(row).length > 0) ? rows : undefined;
}

/** Rows with no name are called after their columns. */
function datasetsOf(tables: NamedRows[]): JsonObject {
  const data = new Map<string, Json>();
  for (const { name, rows, columns } of tables) {
    const byColumns = (columns ?? Object.keys(rows[0] ?? {})).slice(0, 3).map(labelOf).join(", ");
    const stem = (name || byColumns).replace(/\s+/g, " ").trim() || "Data";
    // A key that is a whole number would move to the front.
    let key = /^\d+$/.test(stem) ? `${stem} ` : stem;
    for (let copy = 2; data.has(key); copy++) key = `${stem} (${copy})`;
    data.set(key, columns ? { columns, rows } : rows);
  }
  return Object.fromEntries(data);
}
