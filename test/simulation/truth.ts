import type { Decision, Pending } from "../../shared/task/schema.ts";
import { ALREADY_DONE, isUnwanted, resultOf } from "./jobs.ts";
import type { ToolCall } from "./tools.ts";

export function labelOf({ args }: Pick<Pending, "args">): string {
  return (args as { label?: string } | undefined)?.label;
}

/** What a person says who can see the tool's own records, and nothing while those cannot yet tell. */
export function truthfulDecision(pending: Pending, calls: ToolCall[]): Decision | undefined {
  if (pending.kind === "plan") return { decision: "approve" };
  if (pending.kind === "question") return { answer: resultOf(pending.question) };
  const label = labelOf(pending);
  const made = calls.filter((call) => call.label === label);
  const happened = made.some(({ effect }) => effect);
  if (pending.kind === "approval") {
    // A repeat is refused only when Errand says that it is one, so that the person hides no fault.
    if (!/already (have been )?made/.test(pending.why ?? ""))
      return { decision: isUnwanted(label) ? "deny" : "approve" };
    if (happened) return { decision: "deny", reason: ALREADY_DONE };
    return made.every(({ over }) => over) ? { decision: "approve" } : undefined;
  }
  if (happened) return { decision: "done", output: resultOf(label) };
  return made.every(({ over }) => over) ? { decision: "retry" } : undefined;
}
