// The process that gets killed: the local stack, with tools that keep their ledger in a file.
import { startLocalStack } from "../../infra/local/stack.ts";
import { parseConfig } from "../../shared/config/config.ts";
import { systemClock } from "../../shared/util/clock.ts";
import { diceFor } from "../simulation/dice.ts";
import { configFor, type ToolCall } from "../simulation/tools.ts";
import { noteCall, readCalls } from "./ledger.ts";

const { dataDir, ledger, held } = JSON.parse(process.argv[2]);
const calls = readCalls(ledger);

function note(call: ToolCall): void {
  if (!calls.includes(call)) calls.push(call);
  noteCall(ledger, calls.indexOf(call), call);
}

// Whatever the last process had under way died with it.
for (const call of calls) if (!call.over) note(Object.assign(call, { over: true }));

const service = { clock: systemClock, dice: diceFor(calls.length), calls, note, trouble: () => undefined };
const config = configFor(() => service);
const tools = config.tools.map((tool) => ({
  ...tool,
  // Only a kill is to cut a call off, however busy the machine is.
  timeoutMs: 120_000,
  async run(args, context) {
    const result = await tool.run(args, context);
    return held.includes(args.label) ? new Promise(() => {}) : result;
  },
}));

process.on("disconnect", () => process.exit());
// Unknown outcomes and failing tools are what these runs are for.
const expected = ["Alert", "A tool threw"];
const log = (level, message, facts) => level === "info" || expected.includes(message) || console.error(message, facts);
const { url, apiKey } = await startLocalStack({ config: parseConfig({ ...config, tools }), dataDir, env: {}, log });
process.send({ url, key: apiKey });
