import { planGraph } from "../../shared/language/graph.ts";
import { parameterize, suggestParams } from "../../shared/language/parameterize.ts";
import { checkStorable } from "../../shared/privacy/check-placeholders.ts";
import { createRedactor, type Redactor } from "../../shared/privacy/redact.ts";
import { refuseIfPinned } from "../../shared/service/bounds.ts";
import { deleteWorkflow, listWorkflows, saveWorkflow } from "../../shared/store/workflows.ts";
import { maskerOf } from "../../shared/task/masker.ts";
import { checkCallerPlan, workflowFrom } from "../../shared/task/rounds.ts";
import { goalOf, planText, type TaskState, threadOf } from "../../shared/task/state.ts";
import { ErrandError, failureOf } from "../../shared/util/errors.ts";
import type { JsonObject } from "../../shared/util/json.ts";
import { clip } from "../../shared/util/text.ts";
import {
  deletedSchema,
  planCheckSchema,
  planRequestSchema,
  workflowListSchema,
  workflowRequestSchema,
  workflowSchema,
} from "../../shared/views/api-schemas.ts";
import { ownTask } from "./access.ts";
import type { Api } from "./route-spec.ts";

const NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_ .-]{0,99}$/u;

export function workflowRoutes({ route, services }: Api): void {
  route(
    {
      method: "get",
      path: "/v1/workflows",
      summary: "List the config's workflows and your own",
      reply: workflowListSchema,
    },
    async ({ principal }) => ({
      workflows: await listWorkflows(services, principal.user),
    }),
  );

  route(
    {
      method: "put",
      path: "/v1/workflows/:name",
      summary: "Save a plan, or a finished task's, as a workflow",
      body: workflowRequestSchema,
      reply: workflowSchema,
    },
    async ({ principal, param, body }) => {
      const name = param("name");
      if (!NAME.test(name))
        throw new ErrandError(
          "bad_request",
          "A workflow's name is up to 100 letters, digits, spaces, dots, dashes and underscores.",
        );
      refuseIfPinned(principal, "save workflows");
      const task = body.taskId === undefined ? undefined : (await ownTask(services, principal, body.taskId)).state;
      const redactor = await createRedactor(services.secrets);
      const plan = task ? planOfTask(task, redactor, body.params) : checkStorable(body.plan as string, redactor);
      const description = body.description ?? (task && clip(maskerOf(task).text(goalOf(task.task)), 500));
      const { params } = checkCallerPlan(services.manifest, plan, principal.tools ? [principal.tools] : []);
      const workflow = workflowFrom(name, plan, params, description && redactor.text(description));
      await saveWorkflow(services, principal.user, workflow);
      return { ...workflow, saved: true };
    },
  );

  route(
    { method: "delete", path: "/v1/workflows/:name", summary: "Delete one of your workflows", reply: deletedSchema },
    async ({ principal, param }) => {
      refuseIfPinned(principal, "delete workflows");
      await deleteWorkflow(services, principal.user, param("name").slice(0, 200));
      return { deleted: true as const };
    },
  );

  route(
    {
      method: "post",
      path: "/v1/plans/check",
      summary: "Check a plan without running it, and give its graph",
      body: planRequestSchema,
      reply: planCheckSchema,
    },
    async ({ body: { plan } }) => {
      const barriers = new Set(
        services.manifest.tools.filter(({ effect }) => effect !== "read").map(({ name }) => name),
      );
      const graph = planGraph(plan).map((site) => ({
        ...site,
        barrier: site.tool === "ask" || barriers.has(site.tool),
      }));
      try {
        return { graph, params: checkCallerPlan(services.manifest, plan).params };
      } catch (error) {
        return { graph, params: [], error: failureOf(error) };
      }
    },
  );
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
