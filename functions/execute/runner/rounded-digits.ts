import type { Journal } from "../../../shared/store/journal.ts";
import { isLongInteger, type Json, leavesOf, mayBeRounded } from "../../../shared/util/json.ts";

/**
 * A number that was rounded before Errand saw it turns into digits that look exact once a plan or a model writes it
 * out. Says so if a write's arguments hold such digits.
 */
export async function roundedDigits(journal: Journal, args: Json): Promise<string | undefined> {
  const suspects = (JSON.stringify(args).match(/(?<![\d.])\d{16,}/g) ?? []).filter(
    (digits) => isLongInteger(digits) && String(Number(digits)) === digits,
  );
  if (suspects.length === 0) return undefined;
  const { params, context } = journal.state.task.request;
  const outputs = [...journal.state.steps.values()].flatMap(({ output }) => (output ? [journal.load(output)] : []));
  const rounded = new Set([params, context, ...(await Promise.all(outputs))].flatMap(roundedIn));
  const found = suspects.find((digits) => rounded.has(digits));
  return found && `${found} reached this task as a JavaScript number past 2^53, so its last digits may be wrong.`;
}

/** Some services give an id twice, as a number and as a string. The string is then exact. */
function roundedIn(source: unknown): string[] {
  const unsigned = (value: number | string): string => String(value).replace("-", "");
  const exact = new Set(leavesOf(source, isLongInteger).map(unsigned));
  return leavesOf(source, mayBeRounded)
    .map(unsigned)
    .filter((digits) => !exact.has(digits));
}
