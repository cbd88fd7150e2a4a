import type { Role } from "../config/models.ts";
import { modelsOf } from "../model/models.ts";
import type { AssistantMessage, ChatRequest } from "../model/types.ts";
import type { Shift } from "../runtime/context.ts";
import { modelLimitReached } from "../task/budget.ts";
import { goesStepwise, mayReplan } from "../task/policy.ts";
import type { TaskRecord } from "../task/records.ts";
import { isMishap, reflectionOn } from "../task/reflection.ts";
import { isAllowed, nextRoundNumber } from "../task/rounds.ts";
import { type Round, roundOf, threadOf } from "../task/state.ts";
import { backOffMs } from "../util/clock.ts";
import { ErrandError, failureOf } from "../util/errors.ts";
import type { Json } from "../util/json.ts";
import { catalogueOf } from "./catalogue.ts";
import type { Style } from "./instructions.ts";
import { meter } from "./metering.ts";
import type { Assignment } from "./objective.ts";
import { buildPrompt } from "./prompt.ts";
import { type Reading, sealReply } from "./read-reply.ts";
import { ReplyRecorder } from "./reply-recorder.ts";
import { valuesLeftBy } from "./results.ts";
import { isOffered } from "./shortlist.ts";
import { savedWorkflowSpecs } from "./workflow-spec.ts";

type Asking = { role: Role; signal: AbortSignal; lastChance?: boolean };

/** Nothing that the model could write would mend these. */
const FATAL = /^(model_(not_set|auth|not_found|unreachable|quota|refused|bad_request)|secret_not_set|internal)$/;
const LONGEST_BACK_OFF_MS = 3_600_000;
/** How long to listen for the token count once a plan is whole. Whatever else follows is dropped. */
const AFTER_PLAN_MS = 250;
const REASONING_LENGTH = 240;

/** Asks the model for a thread's next round, and journals its reply. Plan, Summarize and `agent` all come here. */
export async function modelRound(shift: Shift, assignment: Assignment, asking: Asking): Promise<void> {
  const { services, journal } = shift;
  const { state } = journal;
  const { parent } = assignment;
  const target = { role: asking.role, model: assignment.agent?.model };
  const thread = threadOf(state, parent);
  const last = thread.at(-1);
  const reflection = last?.reflection ? undefined : reflectionOn(state, thread);
  const reflected = last && reflection ? [...thread.slice(0, -1), { ...last, reflection }] : thread;

  const mayCall = !asking.lastChance && mayReplan(state, reflected);
  const style = styleFor(shift, reflected, parent, asking.role, mayCall);
  const catalogue = await catalogueOf(services, state.prepared?.catalogue);
  const contextTokens = modelsOf(services).describe(target)?.contextTokens ?? 8000;
  const overflow = thread.findLast((round) => round.error?.code === "context_overflow");
  const windowTokens = Math.min(
    contextTokens - Math.min(4096, contextTokens / 5),
    (overflow?.promptTokens ?? Number.POSITIVE_INFINITY) * 0.6,
  );
  const prompt = await buildPrompt(shift, assignment, reflected, {
    style,
    catalogue,
    windowTokens,
    mayAskForMore: mayCall,
  });
  if (overflow?.error && prompt.tokens >= (overflow.promptTokens ?? 0)) {
    return shift.halt({
      code: "context_overflow",
      message: `The request cannot be made any shorter. ${overflow.error.message}`,
    });
  }

  const records = await journal.append((now): TaskRecord[] => {
    if (shift.isOver(now) || threadOf(now, parent).length !== thread.length || modelLimitReached(now)) return [];
    const round = nextRoundNumber(now);
    return [
      { type: "round_opened", round, by: "model", parent, role: asking.role, promptTokens: prompt.tokens },
      { type: "usage", modelCalls: 1 },
      ...(last && reflection ? [{ type: "reflection", round: last.round, ...reflection } as const] : []),
    ];
  });
  const [opened] = records;
  if (opened?.type !== "round_opened") {
    const limit = threadOf(state, parent).length === thread.length && modelLimitReached(state);
    return limit ? shift.halt(limit) : undefined;
  }
  if (reflection) services.log("info", "Reflection", { taskId: journal.taskId, cause: reflection.cause });

  const callable = [...catalogue.tools.values(), ...savedWorkflowSpecs(state)].filter(({ name }) =>
    isAllowed(assignment.toolLists, name),
  );
  const reading = {
    round: opened.round,
    toolNames: new Set(callable.map(({ name }) => name)),
    suggestible: callable.filter((tool) => isOffered(tool, assignment.toolLists)).map(({ name }) => name),
    variables: [...valuesLeftBy(state, thread).keys()],
    mayCall,
  };
  const request = { ...target, messages: prompt.messages, tools: prompt.tools, signal: asking.signal };
  await streamReply(shift, request, reading, style);
}

function styleFor(
  { journal: { state } }: Shift,
  thread: Round[],
  parent: string | undefined,
  role: Role,
  mayCall: boolean,
): Style {
  const outcome = thread.findLast((round) => round.outcome)?.outcome;
  // A plan that ends in `summarize` has said that the tools' work is done, so their list need not be sent again.
  if (!mayCall || (role === "summary" && outcome?.kind === "summarize" && outcome.explicit)) return "answer";
  return goesStepwise(state, thread, parent) ? "steps" : "plan";
}

async function streamReply(
  shift: Shift,
  request: ChatRequest & { signal: AbortSignal },
  reading: Reading,
  style: Style,
): Promise<void> {
  const { services, journal } = shift;
  const { round } = reading;
  const hangUp = new AbortController();
  let content = "";
  let planEnded: () => void = () => {};
  const wholePlan = new Promise<AssistantMessage>((resolve) => {
    planEnded = () => resolve({ role: "assistant", content });
  });
  const recorder = new ReplyRecorder(shift, round, {
    holdBack: style === "answer" ? 8 : REASONING_LENGTH,
    streamsAnswer: roundOf(journal.state, round).parent === undefined,
    recordsPlan: reading.mayCall,
    onPlanEnd: () => planEnded(),
  });
  const onText = (delta: string): void => {
    content += delta;
    try {
      recorder.push(delta);
    } catch (error) {
      hangUp.abort(error);
    }
  };
  const { onUsage, record: recordUsage } = meter(shift, round);
  const chat = modelsOf(services).chat({
    ...request,
    onText,
    onUsage,
    signal: AbortSignal.any([request.signal, hangUp.signal]),
  });
  const chatEnded = chat
    .then(
      () => {},
      () => {},
    )
    .then(() => hangUp.abort());

  try {
    await sealReply(journal, recorder, await Promise.race([wholePlan, chat]), reading);
    await services.clock.sleep(AFTER_PLAN_MS, hangUp.signal);
  } catch (error) {
    await abandon(shift, recorder, round, error, content);
  } finally {
    hangUp.abort(new ErrandError("stopped", "The rest of the reply is not needed."));
    await chatEnded;
  }
  await Promise.all([recorder.recorded(), recordUsage()]);
}

async function abandon(
  shift: Shift,
  recorder: ReplyRecorder,
  round: number,
  cause: unknown,
  content: string,
): Promise<void> {
  const { journal, services } = shift;
  let error = failureOf(cause);
  if (error.code === "stopped") error = { code: "interrupted", message: error.message };
  if (FATAL.test(error.code)) {
    await shift.halt(error);
    error = { code: "interrupted", message: error.message };
  }
  const thread = threadOf(journal.state, roundOf(journal.state, round).parent);
  const waitMs = (cause as ErrandError).retryAfterMs ?? backOffMs(thread.filter(isMishap).length + 1, 2000);
  const wakeAt = error.code === "model_busy" ? services.clock.now() + Math.min(waitMs, LONGEST_BACK_OFF_MS) : undefined;
  const said =
    error.code === "bad_call"
      ? (cause as Error).cause
      : { role: "assistant", content: content.slice(0, 8000) || "(nothing)" };
  recorder.record({ type: "round_abandoned", round, error, wakeAt, reply: await journal.store(said as Json) });
}
