import { ErrandError, messageOf } from "../util/errors.ts";
import { clip } from "../util/text.ts";
import type { HandlerContext } from "./context.ts";
import { sourceStack } from "./source-maps.ts";

const MOST_LENGTH = 8000;

/** `stepId` is absent for a check or a permission function, which run before the step is declared. */
type Thrower = { tool: string; stepId?: string; during: "run" | "check" | "permission" };

/** The stack goes to the log alone: a task's readers and the model get only the message. */
export async function logToolError(
  { services, journal }: HandlerContext,
  thrower: Thrower,
  thrown: unknown,
): Promise<void> {
  // Errand's own errors are refusals that name their cause.
  if (thrown instanceof ErrandError) return;
  const { taskId } = journal;
  const hider = await journal.hider();
  const safe = (text: string): string => clip(hider.text(text), MOST_LENGTH);
  const stack = thrown instanceof Error && thrown.stack ? safe(sourceStack(thrown.stack)) : undefined;
  services.log("warn", "A tool threw", { taskId, ...thrower, error: safe(messageOf(thrown)), stack });
}
