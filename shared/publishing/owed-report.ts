import { isObject, type Json, type JsonObject } from "../json.ts";
import { maskerOf } from "../privacy/mask.ts";
import type { ReportFormat } from "../task/schema.ts";
import type { Shift } from "../task/shift.ts";
import { goalOf, threadOf } from "../task/state.ts";
import { clip } from "../text.ts";
import type { Outcome } from "./publish.ts";

const QUERY_FIELDS = new Set(["columns", "rows", "rowCount", "notes"]);

/** The arguments of the `report` call that the task's `output` still calls for. */
export async function owedReport({ journal }: Shift, outcome: Outcome): Promise<JsonObject | undefined> {
  const { state } = journal;
  const format = state.task.request.output;
  if (!format || state.files.some(({ name }) => name.toLowerCase().endsWith(`.${format}`))) return undefined;

  const steps = [...state.steps.values()];
  const inAnotherFormat = steps.findLast((step) => step.tool === "report" && step.output);
  if (inAnotherFormat) return { ...(await journal.load<JsonObject>(inAnotherFormat.args)), format };

  // As in the task's view, a plan's answer is masked, and a model's stands as it was written.
  const { answer, result } = threadOf(state).at(-1)?.form === "answer" ? outcome : maskerOf(state).value(outcome);
  const heading = /^# +(\S.{0,299})\n/.exec(answer ?? "");
  const lastQuery = steps.findLast((step) => step.tool === "sql" || step.tool === "db_query")?.output;
  const rows =
    rowsIn(result) ?? (lastQuery && wantsRows(format, answer) ? rowsIn(await journal.load(lastQuery)) : undefined);
  const rest = rows && isObject(result) ? besideRows(result) : rows ? undefined : result;
  const asCode = rest === undefined ? "" : `\`\`\`json\n${JSON.stringify(rest, null, 2)}\n\`\`\``;
  return {
    title: heading?.[1] ?? clip(maskerOf(state).text(goalOf(state.task)).split("\n")[0] ?? "", 80),
    markdown: answer?.slice(heading?.[0].length) ?? asCode,
    format,
    ...(rows && { data: { data: rows } }),
  };
}

function wantsRows(format: ReportFormat, answer = ""): boolean {
  const hasTable = /^\s*\|?[ :]*-{3}[-:| ]*\|/m.test(answer);
  return !hasTable && (format === "xlsx" || format === "csv");
}

/** What a result holds that its table does not show, such as a total. */
function besideRows(result: JsonObject): JsonObject | undefined {
  const rest = Object.entries(result).filter(([key]) => !QUERY_FIELDS.has(key));
  return rest.length > 0 ? Object.fromEntries(rest) : undefined;
}

function rowsIn(value: Json | undefined): Json[] | undefined {
  const rows = isObject(value) ? value.rows : value;
  return Array.isArray(rows) && rows.length > 0 && rows.every(isObject) ? rows : undefined;
}
