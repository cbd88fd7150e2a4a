import type * as z from "zod";
import { aliasOf } from "../model/alias.ts";
import type { Message } from "../model/types.ts";
import { transcriptOf } from "../prompt/transcript.ts";
import type { Journal } from "../store/journal.ts";
import { goalOf, threadOf } from "../task/state.ts";
import type { JsonObject } from "../util/json.ts";
import { asText, isoTime } from "../util/text.ts";
import type { chatTraceSchema } from "../views/api-schemas.ts";
import { outcomeView } from "../views/task.ts";

export type ChatTrace = z.infer<typeof chatTraceSchema>;

const RESULT_TOKENS = 50_000;

/** A task as the conversation that a model had, or would have had, about it. */
export async function chatTraceOf(journal: Journal, errorLevels: number[]): Promise<ChatTrace> {
  const { state } = journal;
  const { id, user, request } = state.task;
  // Redacted again, as a value may have been made a secret since it was recorded.
  const { value: clean } = await journal.hider();
  const { status, answer, result, error, usage } = await outcomeView(state)(journal);
  // The answer comes last, as it was published. A system round with params only makes a file of it.
  const rounds = threadOf(state).filter(({ form, by, params }) => form !== "answer" && !(by === "system" && params));
  const given = request.params ? `\n\nGiven, as \`params\`: ${asText(clean(request.params))}` : "";
  const said = answer ?? clean(result ?? null);
  const messages: Message[] = [
    ...(request.instructions ? [{ role: "system", content: request.instructions } as const] : []),
    ...(request.history ?? []),
    { role: "user", content: goalOf(state.task) + given },
    ...(await transcriptOf(journal, rounds, RESULT_TOKENS)),
    ...(said === null ? [] : [{ role: "assistant", content: asText(said) } as const]),
  ];
  return {
    messages: messages.map((message) => inChatFormat(clean(message))),
    metadata: {
      id,
      user,
      createdAt: isoTime(state.createdAt),
      status,
      error: error && clean(error),
      usage,
      errorLevels,
    },
  };
}

function inChatFormat(message: Message): JsonObject {
  const { role, content } = message;
  if (message.role === "tool") return { role, tool_call_id: message.callId, content };
  if (message.role !== "assistant" || !message.calls?.length) return { role, content };
  const calls = message.calls.map(({ id, name, args }) => ({
    id,
    type: "function",
    function: { name: aliasOf(name), arguments: JSON.stringify(args) },
  }));
  return { role, content: content || null, tool_calls: calls };
}
