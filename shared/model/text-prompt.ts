import { type Detail, typeOf } from "../json-schema/as-type.ts";
import { alternate, type CallTurn, type TextTurn, turnsOf, withInstructions } from "./history.ts";
import type { ChatRequest, Message } from "./types.ts";

export const ACTION_FORM = `Thought: why you need the tool
Action: the tool's exact name
Action Input: its arguments, as one JSON object`;

/** Arguments are shown as types, since a small model that is shown a JSON Schema copies it as its input. */
const DETAIL: Detail = { requiredText: 400, optionalText: 200, optionalDepth: 4, optionalCount: 40, choices: 50 };

/** The conversation for a model with no tool calling, with tools, calls and results all as text. */
export function textProtocolMessages(messages: Message[], tools: ChatRequest["tools"] = []): TextTurn[] {
  const told = tools.length > 0 ? withInstructions(messages, instructionsFor(tools)) : messages;
  return alternate(turnsOf(told).flatMap((turn) => ("role" in turn ? [turn] : renderCalls(turn))));
}

function instructionsFor(tools: NonNullable<ChatRequest["tools"]>): string {
  const listed = tools.map(
    ({ name, description, parameters }) =>
      `${description}\nAction: ${name}\nAction Input: ${typeOf(parameters, DETAIL)}`,
  );
  return `You can use these tools:

${listed.join("\n\n")}

To use a tool, write these three lines and then stop:
${ACTION_FORM}

The result is then sent to you. Never make up a result.
When you have the answer, or need no tool, write:
Final Answer: your answer`;
}

function renderCalls({ content, calls }: CallTurn): TextTurn[] {
  const actions = calls.map(({ name, args }) => `Action: ${name}\nAction Input: ${JSON.stringify(args)}`);
  const observations = calls.map(({ name, result }) => `Observation: ${calls.length > 1 ? `(${name}) ` : ""}${result}`);
  return [
    { role: "assistant", content: [...(content ? [`Thought: ${content}`] : []), ...actions].join("\n") },
    { role: "user", content: observations.join("\n") },
  ];
}
