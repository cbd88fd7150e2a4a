import type { Workflow } from "../config/manifest.ts";
import type { ToolSpec } from "../config/tool.ts";
import { WORKFLOW_PREFIX } from "../task/rounds.ts";
import type { TaskState } from "../task/state.ts";

/** A workflow, as the tool that runs it. */
export function workflowSpec({ name, description, params }: Omit<Workflow, "plan">): ToolSpec {
  return {
    name: WORKFLOW_PREFIX + name,
    description: `A ready-made workflow: prefer it when it fits. ${description}`,
    parameters: { type: "object", properties: Object.fromEntries(params.map((param) => [param, {}])) },
    effect: "write",
    traits: { delegates: "workflow" },
  };
}

/** The user's own saved workflows that Route picked for this task. */
export function savedWorkflowSpecs(state: TaskState): ToolSpec[] {
  return (state.shortlist?.workflows ?? []).map(workflowSpec);
}
