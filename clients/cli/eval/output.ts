import { clip, counted } from "../../../shared/util/text.ts";
import { printList } from "../output/listing.ts";
import { duration, oneLine, print } from "../output/terminal.ts";
import type { CaseResult } from "./run-case.ts";
import { type ModeSummary, summarize } from "./summary.ts";

const SHOWN_ANSWER = 200;

export function printCaseResult(result: CaseResult, { json }: { json?: boolean }): void {
  const { passed, mode, id, modelCalls, ms, faults, answer } = result;
  const lines = [
    `${passed ? "pass" : "FAIL"} ${mode} ${oneLine(id)} (${counted(modelCalls, "model call")}, ${duration(ms)})`,
    ...faults.map(oneLine),
    ...(!passed && answer ? [`It said: ${clip(oneLine(answer), SHOWN_ANSWER)}`] : []),
  ];
  print(json ? JSON.stringify(result) : lines.join("\n     "));
}

export function printSummary(results: CaseResult[], { json }: { json?: boolean }): void {
  const summary = summarize(results);
  print(json ? JSON.stringify({ summary }) : "");
  if (json) return;
  const mean =
    (field: "modelCalls" | "inputTokens" | "outputTokens", digits: number) =>
    (row: ModeSummary): string =>
      (row[field] / row.cases).toFixed(digits);
  const plans =
    (field: keyof ModeSummary["firstPlans"]) =>
    ({ firstPlans }: ModeSummary): string =>
      firstPlans.written ? `${firstPlans[field]}/${firstPlans.written}` : "-";
  printList({}, summary, {
    whenEmpty: "No case was finished.",
    columns: {
      MODE: ({ mode }) => mode,
      PASSED: ({ passed, cases }) => `${passed}/${cases}`,
      "CALLS/CASE": mean("modelCalls", 1),
      "IN/CASE": mean("inputTokens", 0),
      "OUT/CASE": mean("outputTokens", 0),
      "TIME/CASE": ({ ms, cases }) => duration(ms / cases),
      PARSED: plans("parsed"),
      "NO REPAIR": plans("ranClean"),
      ANSWER: plans("usesAnswer"),
    },
  });
}
