import { modelsOf } from "../../../shared/model/models.ts";
import { openingWithin } from "../../../shared/prompt/fit.ts";
import { textForModel, valuesLeftBy } from "../../../shared/prompt/results.ts";
import { routeTools } from "../../../shared/prompt/shortlist.ts";
import { threadOf } from "../../../shared/task/state.ts";
import { ErrandError } from "../../../shared/util/errors.ts";
import type { Json } from "../../../shared/util/json.ts";
import { suggestNames } from "../../../shared/util/near-names.ts";
import { clip } from "../../../shared/util/text.ts";
import { languageArguments } from "../sources/engine-tools.ts";
import type { BuiltinContext } from "../tools/builtin.ts";
import type { Runner, ToolCall } from "./types.ts";

const TOOLS_FOUND = 6;

/** The engine's own calls that run like any read. */
export async function runEngineCall(
  { ctx, catalogue }: Runner,
  { spec, scope }: ToolCall,
  args: unknown,
  context: BuiltinContext,
): Promise<Json> {
  if (spec.name === "llm") {
    const { prompt, context: data, schema } = languageArguments.llm.parse(args);
    return context.llm(prompt, data, schema ?? undefined);
  }
  if (spec.name === "find_tools") {
    const query = (await ctx.journal.hider()).text(languageArguments.find_tools.parse(args).query);
    const found = await routeTools(catalogue, query, scope.toolLists);
    return found.slice(0, TOOLS_FOUND).map(({ name, description }) => ({ name, description: clip(description, 100) }));
  }

  const { name, from = 0 } = languageArguments.read_result.parse(args);
  const { services, journal } = ctx;
  const values = valuesLeftBy(journal.state, threadOf(journal.state, scope.parent));
  const stored = values.get(name);
  if (!stored)
    throw new ErrandError("bad_arguments", `There is no result called ${name}.${suggestNames(name, values.keys())}`);
  const whole = await textForModel(journal, stored);
  const contextTokens =
    modelsOf(services).describe({ role: "planner", model: scope.agent?.model })?.contextTokens ?? 8000;
  const text = openingWithin(whole.slice(from), contextTokens / 5);
  const end = from + text.length;
  return end < whole.length
    ? `${text}… [${end} of ${whole.length} characters; for more, read_result(${JSON.stringify({ name, from: end })})]`
    : text;
}
