import { isObject, type Json, type JsonObject } from "../json.ts";
import type { ReportFormat } from "../task/schema.ts";
import type { Shift } from "../task/shift.ts";
import { goalOf, type TaskState } from "../task/state.ts";
import { clip } from "../text.ts";
import type { Outcome } from "./publish.ts";

const RESEARCH_TOOLS = new Set(["web_search", "deep_search", "fetch_url", "sql", "db_query"]);
/** Findings this long are a document rather than a reply. */
const REPORT_BYTES = 900;

/** The arguments of the `report` call that the task's `output`, or its research, still calls for. */
export async function owedReport(
  { services, journal }: Shift,
  { answer, result }: Outcome,
): Promise<JsonObject | undefined> {
  const { state } = journal;
  const mayReport = services.manifest.tools.some(({ name, shown, denied }) => name === "report" && shown && !denied);
  const format = state.task.request.output ?? (mayReport && isResearch(state, answer) ? "html" : undefined);
  if (!format || state.files.some(({ name }) => name.toLowerCase().endsWith(`.${format}`))) return undefined;

  const steps = [...state.steps.values()];
  const inAnotherFormat = steps.findLast((step) => step.tool === "report" && step.output);
  if (inAnotherFormat) return { ...(await journal.load<JsonObject>(inAnotherFormat.args)), format };

  const heading = /^# +(.+)\n/.exec(answer ?? "");
  const lastQuery = steps.findLast((step) => step.tool === "sql" || step.tool === "db_query")?.output;
  const rows =
    rowsIn(result) ?? (lastQuery && wantsRows(format, answer) ? rowsIn(await journal.load(lastQuery)) : undefined);
  const asCode = result === undefined || rows ? "" : `\`\`\`json\n${JSON.stringify(result, null, 2)}\n\`\`\``;
  return {
    title: heading?.[1] ?? clip(goalOf(state.task).split("\n")[0] ?? "", 80),
    markdown: answer?.slice(heading?.[0].length) ?? asCode,
    format,
    ...(rows && { data: { data: rows } }),
  };
}

function isResearch({ steps, files, rounds, task }: TaskState, answer = ""): boolean {
  const isPlannedByModel = rounds[0]?.by === "model" && !task.request.resultSchema;
  const researched = [...steps.values()].some((step) => RESEARCH_TOOLS.has(step.tool) && step.output);
  return isPlannedByModel && researched && files.length === 0 && Buffer.byteLength(answer) >= REPORT_BYTES;
}

function wantsRows(format: ReportFormat, answer = ""): boolean {
  const hasTable = /^\s*\|?[ :]*-{3}[-:| ]*\|/m.test(answer);
  return !hasTable && (format === "xlsx" || format === "csv");
}

function rowsIn(value: Json | undefined): Json[] | undefined {
  const rows = isObject(value) ? value.rows : value;
  return Array.isArray(rows) && rows.length > 0 && rows.every(isObject) ? rows : undefined;
}
