import { type Command, InvalidArgumentError } from "commander";
import { type ErrorCode, isOfClass } from "../../../shared/util/error-codes.ts";
import { ErrandError } from "../../../shared/util/errors.ts";
import { counted } from "../../../shared/util/text.ts";
import type { ErrandClient } from "../../client.ts";
import { type CommonOptions, examples, repeated, wholeNumber, withCommonOptions } from "../input/options.ts";
import { INTERRUPTED, interruption } from "../output/signals.ts";
import { oneLine, say } from "../output/terminal.ts";
import { withErrand } from "../stack/connection.ts";
import type { Case } from "./case.ts";
import { printCaseResult, printSummary } from "./output.ts";
import { type CaseResult, runCase } from "./run-case.ts";
import { loadSuite, type Selection, select } from "./suite.ts";

const MODES = ["auto", "plan", "react"] as const;
type Mode = (typeof MODES)[number];
type Options = CommonOptions & Selection & { mode?: Mode[]; modelCalls: number };

export function define(command: Command): void {
  command
    .argument("[cases]", "a .jsonl file of cases, or a wtq or nestful folder (default: the shipped cases)")
    .option("--mode <modes>", `any of ${MODES.join(",")} (default: auto)`, modes)
    .option("--case <id>", "only this case, or those that a * matches; may be repeated", repeated)
    .option("--tag <tag>", "only cases with this tag; may be repeated", repeated)
    .option("--limit <n>", "only the first n cases", wholeNumber(1))
    .option("--model-calls <n>", "the most model calls for one case", wholeNumber(1), 10);
  withCommonOptions(command)
    .addHelpText(
      "after",
      `
Your own cases call your real tools. Each result is printed as it comes; with --json, one to a line.
Exits 0 only if every case passes.
${examples("eval --tag held-out --mode auto,plan,react", "eval cases.jsonl --json > results.jsonl")}`,
    )
    .action(evaluate);
}

function modes(text: string, earlier: Mode[] = []): Mode[] {
  const named = text.split(",").map((name) => MODES.find((mode) => mode === name.trim()));
  if (named.includes(undefined)) throw new InvalidArgumentError(`Choose from ${MODES.join(", ")}.`);
  return [...new Set([...earlier, ...(named as Mode[])])];
}

async function evaluate(path: string | undefined, options: Options): Promise<void> {
  const { tools, cases } = await loadSuite(path);
  const chosen = select(cases, options);
  if (!tools) return withErrand(options, ({ client }) => runAll(client, chosen, options), { runsTasks: true });

  if (process.env.ERRAND_URL) say("These cases bring their own tools, so they run on this machine, not at ERRAND_URL.");
  const [{ loadConfig }, { withSuiteStack }] = await Promise.all([
    import("../../../infra/project/load-config.ts"),
    import("./suite-stack.ts"),
  ]);
  const { models, secrets } = await loadConfig(options.config);
  await withSuiteStack({ models, secrets, tools }, (client) => runAll(client, chosen, options));
}

async function runAll(client: ErrandClient, cases: Case[], options: Options): Promise<void> {
  const { mode: chosenModes = ["auto"], modelCalls } = options;
  const { model } = await client.me();
  if (!model)
    throw new ErrandError("model_not_set", "No model is set. Set ERRAND_MODEL, or models.planner in the config.");
  say(`${counted(cases.length, "case")} on ${oneLine(model)}, in ${chosenModes.join(", ")}.`);
  const signal = interruption();
  const results: CaseResult[] = [];
  try {
    // Mode by mode, so that a server's prompt cache is of use.
    for (const [mode, each] of chosenModes.flatMap((mode) => cases.map((each) => [mode, each] as const))) {
      const result = !signal.aborted && (await runCase(client, each, { mode, limits: { modelCalls }, signal }));
      if (!result) break;
      // Every later case would fail in the same way, and the score would say nothing of the model.
      if (result.error && isOfClass(result.error.code, "model_unavailable", "not_set"))
        throw new ErrandError(result.error.code as ErrorCode, result.error.message);
      results.push(result);
      printCaseResult(result, options);
    }
  } finally {
    if (results.length > 0) printSummary(results, options);
  }
  process.exitCode = signal.aborted ? INTERRUPTED : Number(!results.every(({ passed }) => passed));
}
