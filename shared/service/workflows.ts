import type * as z from "zod";
import type { Manifest, Workflow } from "../config/manifest.ts";
import { planGraph } from "../language/graph.ts";
import { parameterize, suggestParams } from "../language/parameterize.ts";
import { checkStorable } from "../privacy/check-placeholders.ts";
import { createRedactor, type Redactor } from "../privacy/redact.ts";
import { latestCatalogue } from "../prompt/catalogue.ts";
import { workflowSpec } from "../prompt/workflow-spec.ts";
import { deleteItem, getItem, putItem } from "../store/table.ts";
import { fromConfig, listWorkflows, workflowKey } from "../store/workflows.ts";
import { maskerOf } from "../task/masker.ts";
import { orderedTools } from "../task/ordering.ts";
import { checkCallerPlan, workflowFrom } from "../task/rounds.ts";
import { goalOf, planText, type TaskState, threadOf } from "../task/state.ts";
import { ErrandError, failureOf } from "../util/errors.ts";
import type { JsonObject } from "../util/json.ts";
import { clip } from "../util/text.ts";
import type { planCheckSchema, workflowRequestSchema } from "../views/api-schemas.ts";
import { type Caller, ownTask } from "./caller.ts";
import { refuseIfPinned } from "./principal.ts";

type WorkflowRequest = z.infer<typeof workflowRequestSchema>;
type Listed = Workflow & { saved: boolean };

const NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_ .-]{0,99}$/u;

export function availableWorkflows(caller: Caller): Promise<Listed[]> {
  return listWorkflows(caller, caller.principal.user);
}

export async function saveWorkflow(caller: Caller, name: string, given: WorkflowRequest): Promise<Listed> {
  const { principal, manifest, table } = caller;
  if (!NAME.test(name))
    throw new ErrandError(
      "bad_request",
      "A workflow's name is up to 100 letters, digits, spaces, dots, dashes and underscores.",
    );
  refuseIfPinned(principal, "save workflows");
  const task = given.taskId === undefined ? undefined : (await ownTask(caller, given.taskId)).state;
  const redactor = await createRedactor(caller.secrets);
  const plan = task ? planOfTask(task, redactor, given.params) : checkStorable(given.plan as string, redactor);
  const description = given.description ?? (task && clip(maskerOf(task).text(goalOf(task.task)), 500));
  const { params } = checkCallerPlan(manifest, plan, principal.tools ? [principal.tools] : []);
  const workflow = workflowFrom(name, plan, params, description && redactor.text(description));
  refuseConfigName(manifest, name);
  await putItem(table, { ...workflowKey(principal.user, name), data: workflow });
  return { ...workflow, saved: true };
}

export async function deleteWorkflow({ principal, manifest, table }: Caller, name: string): Promise<void> {
  refuseIfPinned(principal, "delete workflows");
  refuseConfigName(manifest, name);
  const key = workflowKey(principal.user, name.slice(0, 200));
  if (!(await getItem(table, key))) throw new ErrandError("not_found", `You have no workflow called ${key.sk}.`);
  await deleteItem(table, key);
}

export async function checkPlan(caller: Caller, plan: string): Promise<z.infer<typeof planCheckSchema>> {
  const { manifest, principal } = caller;
  const { tools } = await latestCatalogue(caller);
  const sites = planGraph(plan);
  const workflows = (await availableWorkflows(caller)).map(workflowSpec);
  const called = workflows.filter(({ name }) => !tools.has(name) && sites.some(({ tool }) => tool === name));
  const ordered = orderedTools(manifest, [...tools.values(), ...called], principal.tools ? [principal.tools] : []);
  const graph = sites.map((site) => ({ ...site, barrier: ordered.has(site.tool) }));
  try {
    return { graph, params: checkCallerPlan(manifest, plan).params };
  } catch (error) {
    return { graph, params: [], error: failureOf(error) };
  }
}

function refuseConfigName(manifest: Manifest, name: string): void {
  if (fromConfig(manifest, name))
    throw new ErrandError("conflict", `The workflow ${name} is defined in the config, and can be changed only there.`);
}

/** Only a task that one plan carried out can be run again with no planning. */
function planOfTask(state: TaskState, redactor: Redactor, params?: JsonObject): string {
  if (state.finished?.status !== "succeeded")
    throw new ErrandError("conflict", "Only a task that succeeded can be saved as a workflow.");
  const plans = threadOf(state).filter(
    ({ by, form, outcome }) => by !== "system" && form !== "answer" && outcome && outcome.kind !== "failed",
  );
  const [only] = plans;
  if (!only) throw new ErrandError("conflict", "This task ran no plan, so there is nothing to save.");
  if (plans.length > 1) {
    throw new ErrandError(
      "conflict",
      "The model worked this task out in several rounds, copying values from one to the next, so saving them would fix this run's values. Ask again with mode plan and fixedPlan, or write the plan.",
    );
  }
  const plan = checkStorable(planText(only), redactor);
  return parameterize(plan, params ?? suggestParams(plan, goalOf(state.task)));
}
