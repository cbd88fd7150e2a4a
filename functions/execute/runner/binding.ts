import type { Stored, TaskRecord } from "../../../shared/task/records.ts";
import { roundOf, type StepState, type TaskState } from "../../../shared/task/state.ts";
import { doubtAbout } from "./doubts.ts";
import { recordedMatch } from "./reuse.ts";
import type { ToolCall } from "./types.ts";

/** The step that already stands for this call of this plan. */
export function boundStep(state: TaskState, { round, site, hash }: ToolCall): StepState | undefined {
  const step = state.steps.get(roundOf(state, round.round).sites.get(site.id) ?? "");
  return step?.hash === hash ? step : undefined;
}

/** Ties a call to a step: a recorded one whose result it may have, or else a new one. */
export function bind(state: TaskState, call: ToolCall, stored: Stored, writes: boolean): TaskRecord[] {
  if (boundStep(state, call)) return [];
  const { site, spec, hash } = call;
  const { round } = call.round;
  const recorded = recordedMatch(state, call);
  if (recorded) return [{ type: "step_reused", id: recorded.id, round, site: site.id }];
  if (state.steps.size >= state.budget.steps) return [];
  const doubt = writes ? doubtAbout(state, call) : undefined;
  const id = freeId(state, call);
  return [
    {
      type: "step_declared",
      id,
      round,
      site: site.id,
      tool: spec.name,
      args: stored,
      hash,
      writes,
      line: site.line,
      title: site.title,
      doubt,
    },
  ];
}

function freeId({ steps }: TaskState, { site, round }: ToolCall): string {
  const wanted = round.parent === undefined ? site.id : `${round.parent}/${site.id}`;
  const stem = wanted.replace(/#\d+$/, "");
  let id = wanted;
  for (let repeat = 2; steps.has(id); repeat++) id = `${stem}#${repeat}`;
  return id;
}
