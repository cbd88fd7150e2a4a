import { type Detail, typeOf } from "../../json-schema/as-type.ts";
import { type PlainTurn, type ProtocolMessage, textOf } from "../protocol.ts";
import type { ModelTool } from "../types.ts";
import { partsOf } from "./history.ts";

export const ACTION_FORM = `Thought: why you need the tool
Action: the tool's exact name
Action Input: its arguments, as one JSON object`;

/** Arguments are shown as types, since a small model that is shown a JSON Schema copies it as its input. */
const DETAIL: Detail = { requiredText: 400, optionalText: 200, optionalDepth: 4, optionalCount: 40, choices: 50 };

export function instructionsFor(tools: ModelTool[]): string {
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

/** For a model with no tool calling, calls and results are text too. */
export function withCallsAsText(turn: ProtocolMessage): PlainTurn[] {
  if ("role" in turn) return [turn];
  const { content, calls } = turn;
  const actions = calls.map(({ name, args }) => `Action: ${name}\nAction Input: ${JSON.stringify(args)}`);
  const thought = content.length > 0 ? `Thought: ${textOf(content)}\n` : "";
  const results = calls.map(({ name, result }) => `${calls.length > 1 ? `(${name}) ` : ""}${textOf(result)}`);
  return [
    { role: "assistant", content: partsOf(thought + actions.join("\n")) },
    { role: "user", content: partsOf(results.map((result) => `Observation: ${result}`).join("\n")) },
  ];
}
