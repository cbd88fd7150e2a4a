import type { Schema } from "../../../shared/config/tool.ts";
import { ErrandError, messageOf } from "../../../shared/errors.ts";
import { isObject, type Json, nestsDeeperThan } from "../../../shared/json.ts";
import { LIMITS } from "../../../shared/limits.ts";
import { nearNames } from "../../../shared/near-names.ts";
import { signatureOf } from "../../../shared/routing/signature.ts";
import { describeIssues } from "../../../shared/validation.ts";
import { isZod } from "../toolbox.ts";
import type { Call } from "./types.ts";

async function parse(schema: Schema | undefined, value: unknown): Promise<{ value: unknown; problem?: string }> {
  if (!schema) return { value };
  if (!isZod(schema))
    return { value, problem: (await import("../../../shared/schema-check.ts")).compileSchema(schema)(value) };
  const parsed = await schema.safeParseAsync(value);
  return parsed.success ? { value: parsed.data } : { value, problem: describeIssues(parsed.error) };
}

export async function checkArguments({ spec, entry }: Call, args: Json): Promise<unknown> {
  const { parameters } = entry.tool;
  const parsed = isObject(args) ? await parse(parameters, args) : { value: args, problem: "it takes one object" };
  const problems = [parameters && isZod(parameters) && strayArgument(spec.parameters, args), parsed.problem].filter(
    Boolean,
  );
  if (problems.length === 0) return parsed.value;
  const usage = signatureOf({ ...spec, description: "", returns: undefined });
  throw new ErrandError(
    "bad_arguments",
    `Wrong arguments for ${spec.name}: ${problems.join(" ").replace(/(?<![.?])$/, ".")} Call it as ${usage}`,
  );
}

/** zod drops a key that it does not know, so a misspelt option would silently do nothing. */
function strayArgument(
  { properties, additionalProperties }: Call["spec"]["parameters"],
  args: Json,
): string | undefined {
  if (!isObject(args) || !isObject(properties) || additionalProperties !== undefined) return undefined;
  const stray = Object.keys(args).find((key) => !Object.hasOwn(properties, key));
  return stray && `it has no parameter "${stray}".${nearNames(stray, Object.keys(properties))}`;
}

/** The result as JSON, within the limits and true to the tool's `returns`. */
export async function checkResult({ spec, entry }: Call, returned: unknown): Promise<Json> {
  const refuse = (problem: string): ErrandError =>
    new ErrandError("bad_result", `The result of ${spec.name} ${problem}`);
  let text: string;
  try {
    text = JSON.stringify(returned) ?? "null";
  } catch (error) {
    throw refuse(`is not JSON: ${messageOf(error)}`);
  }
  if (Buffer.byteLength(text) > LIMITS.resultBytes)
    throw refuse(`is larger than the limit of ${LIMITS.resultBytes / 2 ** 20} MB for one tool result.`);
  const output: Json = JSON.parse(text);
  if (nestsDeeperThan(output, LIMITS.jsonDepth))
    throw refuse(`nests deeper than the limit of ${LIMITS.jsonDepth} levels of JSON.`);
  const { returns } = entry.tool;
  const { problem } = await parse(returns, returns && isZod(returns) ? returned : output);
  if (problem) throw refuse(`does not fit its \`returns\` schema: ${problem}`);
  return output;
}
