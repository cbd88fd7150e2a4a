// A model that never errs and wastes no turn. It knows which calls a goal needs, and reads all else from the request.
import type { Json } from "../../../shared/util/json.ts";
import {
  answerFrom,
  type Call,
  callFor,
  follow,
  keyOf,
  referenceIn,
  resolve,
  type Task,
  type Variables,
} from "./job.ts";
import { type Ending, MAPPED, planFor, scriptFor } from "./programs.ts";

export type Message = {
  role: string;
  content?: string | { text: string }[] | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
};
export type Request = { messages: Message[]; tools?: { function: { name: string } }[] };
export type Reply = { text: string } | { calls: Call[] };

/** How the model works: by native calls, or by a program in one of two languages that may write the answer itself. */
export type Style = { language: "calls" } | { language: "plan" | "script"; writesAnswer: boolean };

export const CODE_TOOL = "code";
export const SEARCH_TOOL = "search";

export function textOf({ content }: Message): string {
  return Array.isArray(content) ? content.map(({ text }) => text).join("") : (content ?? "");
}

export function replyTo(request: Request, task: Task, style: Style): Reply {
  if (!request.messages.some((message) => textOf(message).includes(task.goal))) throw new Error("The goal is missing.");
  if (style.language === "calls") return replyWithCalls(request, task);

  const variables = variablesIn(request, style.language);
  const last = task.steps.at(-1)?.as as string;
  const found = task.ids ? (variables[MAPPED] as Json[] | undefined)?.map((each) => ({ [last]: each })) : [variables];
  if (found?.every((each) => task.facts.every((fact) => resolve(fact, each) !== undefined)))
    return { text: answerFrom(task, found) };

  const shown = JSON.stringify([request.messages[0], request.tools]);
  const unseen = task.steps.find(({ tool }) => !shown.includes(tool));
  if (unseen) throw new Error(`The tool ${unseen.tool} was not shown.`);
  // A program cannot use a field that the prompt left out, so the model has to see each result.
  const knowsFields = fieldsUsedBy(task).every((field) => shown.includes(field));
  const stepwise = task.inProse || !knowsFields;
  if (request.messages.filter(({ role }) => role === "assistant").length >= (stepwise ? task.steps.length : 1))
    throw new Error(`The program did not give its results: ${textOf(request.messages.at(-1) as Message)}`);

  const part = stepwise ? nextStepOf(task, variables) : task;
  const lastEnding: Ending = style.writesAnswer && knowsFields ? "answer" : "results";
  const ending = part.steps.at(-1)?.as === last ? lastEnding : "more";
  return style.language === "plan"
    ? { text: `\`\`\`plan\n${planFor(part, ending)}\n\`\`\`` }
    : { calls: [{ name: CODE_TOOL, args: { js: scriptFor(part, ending) } }] };
}

function fieldsUsedBy({ steps, facts }: Task): string[] {
  const values = [...facts, ...steps.flatMap(({ args }) => Object.values(args))];
  return values.flatMap((value) => referenceIn(value)?.[1] ?? []);
}

/** Makes every call that is ready in one turn. */
function replyWithCalls({ messages, tools = [] }: Request, task: Task): Reply {
  const results = new Map(
    messages
      .flatMap((message) => message.tool_calls ?? [])
      .map(({ id, function: { name, arguments: args } }) => [
        keyOf({ name, args: JSON.parse(args) }),
        JSON.parse(textOf(messages.find((message) => message.tool_call_id === id) as Message)),
      ]),
  );
  const { ready, found } = follow(task, (call) => results.get(keyOf(call)));
  if (ready.length === 0) return { text: answerFrom(task, found) };
  const isOffered = (name: string): boolean => tools.some((tool) => tool.function.name === name);
  const unseen = ready.find(({ name }) => !isOffered(name));
  if (!unseen) return { calls: ready };
  const search = { name: SEARCH_TOOL, args: { query: unseen.name.replaceAll("_", " ") } };
  if (!isOffered(SEARCH_TOOL) || results.has(keyOf(search))) throw new Error(`The tool ${unseen.name} was not shown.`);
  return { calls: [search] };
}

function variablesIn({ messages }: Request, language: "plan" | "script"): Variables {
  const texts = (role: string): string[] => messages.filter((message) => message.role === role).map(textOf);
  if (language === "script") return Object.assign({}, ...texts("tool").map((text) => JSON.parse(text)));
  const lines = texts("user").flatMap((text) => [...text.matchAll(/^(\w+) = ([[{].*)$/gm)]);
  return Object.fromEntries(lines.map(([, name, json]) => [name, JSON.parse(json)]));
}

/** The task cut down to its first step with no result, with the id that the model read written out. */
function nextStepOf(task: Task, variables: Variables): Task {
  const step = task.steps.find(({ as }) => variables[as] === undefined) as Task["steps"][number];
  return { ...task, steps: [{ ...step, args: (callFor(task, step, variables) as Call).args }] };
}
