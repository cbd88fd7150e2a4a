import type { Json } from "../../../shared/util/json.ts";
import { isZod } from "../sources/spec.ts";
import type { ToolCall } from "./types.ts";

const ISO_DATE = /^\d{4}-\d\d-\d\d(T|$)/;

/** A person can send only JSON, so their ISO text stands for each Date that the tool's `returns` asks for. */
export async function withDates({ entry }: ToolCall, output: Json): Promise<unknown> {
  const { returns } = entry.tool;
  if (!returns || !isZod(returns)) return output;
  const root = { output: structuredClone(output) };
  const checked = await returns.safeParseAsync(output).catch(() => undefined);
  for (const issue of checked?.error?.issues ?? []) {
    if (issue.code !== "invalid_type" || issue.expected !== "date") continue;
    const path = ["output", ...issue.path];
    const key = path.pop() as PropertyKey;
    const holder = path.reduce<object>((value, name) => Object(Reflect.get(value, name)), root);
    const text: unknown = Reflect.get(holder, key);
    if (typeof text === "string" && ISO_DATE.test(text)) Reflect.set(holder, key, new Date(text));
  }
  return root.output;
}
