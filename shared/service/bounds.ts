import type { TaskRequest } from "../task/schema.ts";
import type { TaskState } from "../task/state.ts";
import { ErrandError } from "../util/errors.ts";
import { matchesGlob } from "../util/glob.ts";

/** What a key may be limited to. */
type Bounds = { tools?: string[]; agent?: string };

export function refuseIfPinned({ agent }: Bounds, deed: string): void {
  if (agent !== undefined)
    throw new ErrandError("forbidden", `This key is pinned to the agent ${agent}, so it cannot ${deed}.`);
}

/** What in a request would take the place of the agent's own settings. */
function overrideIn(request: TaskRequest, agent?: string): string | undefined {
  if (request.agent !== agent) return "another agent";
  return (["plan", "workflow", "instructions", "limits"] as const).find((key) => request[key] !== undefined);
}

export function underPin(given: TaskRequest, bounds: Bounds): TaskRequest {
  if (bounds.agent === undefined) return given;
  const request = { ...given, agent: given.agent ?? bounds.agent };
  const override = overrideIn(request, bounds.agent);
  if (override) refuseIfPinned(bounds, `set ${override}`);
  return request;
}

/** Keys of one user share tasks, so a key with bounds may carry on only a task that it could have started. */
export function requireWithinBounds(bounds: Bounds, { task, rounds }: TaskState, deed: string): void {
  const { agent, tools } = bounds;
  const hasOwnPlan = rounds.some(({ by, parent }) => by === "caller" && parent === undefined);
  if (overrideIn(task.request, agent) || hasOwnPlan) refuseIfPinned(bounds, `${deed} that it could not have started`);
  const isCovered = (list: string[]): boolean => list.every((name) => tools?.some((glob) => matchesGlob(glob, name)));
  if (tools && !task.toolLists.some(isCovered))
    throw new ErrandError("forbidden", `This key is limited to some tools, so it cannot ${deed} that may use others.`);
}
