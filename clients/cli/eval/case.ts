import { dirname, resolve } from "node:path";
import * as z from "zod";
import { decisionSchema, taskRequestSchema } from "../../../shared/task/schema.ts";
import { ErrandError, messageOf } from "../../../shared/util/errors.ts";
import { parseExactJson } from "../../../shared/util/json.ts";
import { jsonObjectSchema, jsonSchema, parseOrThrow } from "../../../shared/util/validation.ts";
import { readInput } from "../input/files.ts";

const words = z.string().trim().min(1);

const patternSchema = words.superRefine((pattern, context) => {
  try {
    toRegExp(pattern);
  } catch (error) {
    context.addIssue(messageOf(error));
  }
});

const callSchema = z.strictObject({
  tool: words,
  args: jsonObjectSchema.optional(),
  argsContain: z.array(words).optional(),
  mayFail: z.boolean().optional(),
});

const expectationSchema = z
  .strictObject({
    number: z.union([z.number(), z.array(z.number()).min(1)]),
    text: z.union([words, z.array(words).min(1)]),
    pattern: patternSchema,
    exactly: z.array(words).min(1),
    result: jsonSchema,
    called: z.array(callSchema).min(1),
    notCalled: z.array(words).min(1),
  })
  .partial()
  .refine((expectation) => Object.keys(expectation).length > 0, "Give at least one thing to check");

const scriptedDecisionSchema = decisionSchema
  .extend({ tool: words.optional(), args: jsonObjectSchema.optional() })
  .refine(({ decision, answer }) => (decision ?? answer) !== undefined, "Give a decision or an answer")
  .refine(({ tool, decision }) => tool || !decision || decision === "deny", "Name the tool that this decision is for");

const { tools, agent, history, instructions, context, resultSchema } = taskRequestSchema.shape;

const caseSchema = z.strictObject({
  id: words,
  goal: words,
  tags: z.array(words).default([]),
  files: z.array(z.union([words, z.strictObject({ name: words, text: z.string() })])).default([]),
  decisions: z.array(scriptedDecisionSchema).default([]),
  expect: expectationSchema,
  ...{ tools, agent, history, instructions, context, resultSchema },
});

export type CaseInput = z.input<typeof caseSchema>;
export type Case = z.output<typeof caseSchema>;
export type Expectation = Case["expect"];
export type ExpectedCall = z.infer<typeof callSchema>;

export function toRegExp(pattern: string): RegExp {
  return new RegExp(pattern, "iu");
}

export function parseCase(value: CaseInput): Case {
  return parseOrThrow(caseSchema, value, "bad_cases", `The case ${value.id} is not valid`);
}

export async function readCases(path: string): Promise<Case[]> {
  const cases = await readJsonLines(path, caseSchema);
  const ids = new Set<string>();
  for (const { id } of cases) {
    if (ids.has(id)) throw new ErrandError("bad_cases", `${path} has two cases with the id ${id}.`);
    ids.add(id);
  }
  return cases.map((each) => ({
    ...each,
    files: each.files.map((file) => (typeof file === "string" ? resolve(dirname(path), file) : file)),
  }));
}

export async function readJsonLines<T>(path: string, schema: z.ZodType<T>): Promise<T[]> {
  const lines = new TextDecoder().decode(await readInput(path)).split("\n");
  return lines.flatMap((line, index) => (line.trim() ? [parseJson(line, schema, `Line ${index + 1} of ${path}`)] : []));
}

export function parseJson<T>(text: string, schema: z.ZodType<T>, place: string): T {
  let value: unknown;
  try {
    value = parseExactJson(text);
  } catch (error) {
    throw new ErrandError("bad_cases", `${place} is not JSON: ${messageOf(error)}`);
  }
  return parseOrThrow(schema, value, "bad_cases", `${place} is not valid`);
}
