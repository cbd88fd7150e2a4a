import type { Message } from "../model/types.ts";
import type { HandlerContext } from "../runtime/context.ts";
import { filesAtHand, sourcesAtHand } from "../runtime/conversation.ts";
import type { Turn } from "../store/task-index.ts";
import { planDenial } from "../task/policy.ts";
import { failureOfRound, type Round } from "../task/state.ts";
import { asText } from "../util/text.ts";
import type { Catalogue } from "./catalogue.ts";
import { clipToTokens, fairShare, tokensIn } from "./fit.ts";
import { type Style, systemPrompt } from "./instructions.ts";
import type { Objective } from "./objective.ts";
import { CUT_MARK } from "./results.ts";
import { type NativeTool, nativeForm, selectTools, type ToolSelection } from "./tool-selection.ts";
import { tokensInMessages, transcriptOf } from "./transcript.ts";

export type Prompt = { messages: Message[]; tools?: NativeTool[]; tokens: number };
type PromptOptions = { style: Style; catalogue: Catalogue; windowTokens: number; mayAskForMore: boolean };

const NO_TOOLS: ToolSelection = { shown: [], named: [] };
const CLOSING_TOKENS = 150;

/** What a model that was asked only to answer says when it needs the planner again. */
export const MORE_WORK = "MORE";

/** One request, inside the model's context. The goal and the latest plan always stay. */
export async function buildPrompt(
  ctx: HandlerContext,
  objective: Objective,
  thread: Round[],
  setting: PromptOptions,
): Promise<Prompt> {
  const { services, journal } = ctx;
  const { style, catalogue, windowTokens } = setting;
  const native = style === "steps";
  const turns = await ctx.turns();
  const selection =
    style === "answer" ? NO_TOOLS : await selectTools(ctx, catalogue, objective, thread, { native, windowTokens });
  const system: Message = {
    role: "system",
    content: systemPrompt(style, services.clock.now(), selection, [
      ...houseRules(ctx, objective),
      style !== "answer" && briefings(ctx, selection),
      describeFiles(ctx, turns, style, windowTokens * 0.25),
      describeSources(ctx, turns, windowTokens * 0.08),
    ]),
  };
  const hide = await journal.hider();
  const hidden = { ...objective, context: hide.value(objective.context) };
  const goal: Message = { role: "user", content: describeGoal(ctx, hidden, style, windowTokens * 0.4) };
  const toolTokens = (tools: NativeTool[]): number =>
    native ? tokensIn(JSON.stringify(tools.map((tool) => ({ type: "function", function: tool })))) : 0;
  const shown = selection.shown.map(nativeForm);

  const room = windowTokens - tokensInMessages([system, goal]) - toolTokens(shown) - CLOSING_TOKENS;
  const past = objective.parent === undefined ? pastMessages(ctx, turns) : [];
  const transcript = await transcriptOf(journal, thread, room - Math.min(tokensInMessages(past), room * 0.25));
  const history = latestWithin(past, room - tokensInMessages(transcript));
  const closing = closingWords(thread, setting, selection);
  const messages = joinNeighbours([
    system,
    ...history,
    goal,
    ...transcript,
    ...(closing ? [{ role: "user", content: closing } as const] : []),
  ]);

  const wasCut = transcript.some(({ content }) => content.includes(CUT_MARK));
  const extras = [wasCut && "read_result", objective.parent === undefined && "ask"].flatMap(
    (name) => (name && catalogue.tools.get(name)) || [],
  );
  const tools = native ? [...shown, ...extras.map(nativeForm)] : undefined;
  return {
    messages: messages.map((message) => ({ ...message, content: hide.text(message.content) })),
    tools,
    tokens: Math.ceil(tokensInMessages(messages) + toolTokens(tools ?? [])),
  };
}

function houseRules(
  { services: { manifest }, journal: { state } }: HandlerContext,
  { agent }: Objective,
): (string | undefined)[] {
  const procedures = manifest.procedures.filter(({ name }) => state.shortlist?.procedures.includes(name));
  return [
    manifest.instructions,
    agent?.instructions,
    state.task.request.instructions,
    ...procedures.map(({ name, when, steps }) => `Procedure "${name}", for when ${when}:\n${steps}`),
  ];
}

function briefings({ journal: { state } }: HandlerContext, { shown }: ToolSelection): string {
  return [...new Set(shown.flatMap(({ name }) => state.prepared?.briefings[name] ?? []))].join("\n");
}

function describeFiles({ journal }: HandlerContext, turns: Turn[], style: Style, room: number): string | false {
  const files = filesAtHand(journal.state, turns).slice(-Math.max(1, Math.floor(room / 30)));
  const lines = files.map(({ name, profile }) => (style !== "answer" && profile) || name);
  const cap = fairShare(lines.map(tokensIn), room);
  return files.length > 0 && ["Files:", ...lines.map((line) => clipToTokens(line, Math.min(cap, room)))].join("\n");
}

function describeSources({ journal }: HandlerContext, turns: Turn[], room: number): string | false {
  const sources = sourcesAtHand(journal.state, turns).reverse();
  const list = sources.map(({ id, title }) => `[^${id}] ${title.slice(0, 60)}`).join("\n");
  return sources.length > 0 && `Cite a source right after the fact, by its mark:\n${clipToTokens(list, room)}`;
}

function describeGoal(
  { journal }: HandlerContext,
  { goal, context, schema, parent }: Objective,
  style: Style,
  room: number,
): string {
  const { output } = journal.state.task.request;
  const given = context === undefined ? undefined : clipToTokens(asText(context), room);
  return [
    goal,
    given && `Given${style === "plan" ? ", as `params`" : ""}: ${given}`,
    schema && `The answer must hold what this JSON Schema asks for: ${JSON.stringify(schema)}`,
    output &&
      parent === undefined &&
      `Deliver it as a ${output} file. If you do not call report, your Markdown answer becomes that file.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function pastMessages({ journal }: HandlerContext, turns: Turn[]): Message[] {
  const said = turns.flatMap(({ goal, calls, answer }): Message[] => [
    { role: "user", content: goal },
    ...(calls ? [{ role: "user", content: calls } as const] : []),
    { role: "assistant", content: answer },
  ]);
  return [...said, ...(journal.state.task.request.history ?? [])];
}

/** The newest messages that fit, none taking more than a part of the room, beginning with the user's. */
function latestWithin(messages: Message[], room: number): Message[] {
  const kept: Message[] = [];
  let left = room;
  for (const message of messages.toReversed()) {
    const clipped = { ...message, content: clipToTokens(message.content, room * 0.45) };
    left -= tokensInMessages([clipped]);
    if (left < 0) break;
    kept.push(clipped);
  }
  return kept.slice(0, kept.findLastIndex(({ role }) => role === "user") + 1).reverse();
}

function closingWords(
  thread: Round[],
  { style, mayAskForMore }: PromptOptions,
  selection: ToolSelection,
): string | undefined {
  const last = thread.findLast((round) => round.reply ?? round.outcome);
  if (!last || style === "steps") return undefined;
  if (planDenial(thread))
    return "That was denied, and no more tools can be called. Tell me what was done and what was not.";
  if (style === "answer")
    return mayAskForMore
      ? `Now answer me. If more tool calls are needed first, reply only ${MORE_WORK}.`
      : "Now answer me.";
  const otherwise = selection.hasFailTool
    ? "tell me what cannot be done"
    : "the plan fail(reason) if it cannot be done";
  return failureOfRound(last)
    ? `Send a corrected plan, or ${otherwise}. Finished steps are kept, and their variables are still set.`
    : "Now answer me in words. Send another plan only if more is needed; these variables are still set.";
}

/** Some chat templates refuse two messages in a row from one side. */
function joinNeighbours(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const previous = joined.at(-1);
    if (previous?.role === "user" && message.role === "user")
      joined[joined.length - 1] = { role: "user", content: `${previous.content}\n\n${message.content}` };
    else joined.push(message);
  }
  return joined;
}
