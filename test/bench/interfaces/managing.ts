import { inParallel, timedWhole } from "../figures.ts";
import type { Rig } from "./rig.ts";
import { GOAL } from "./work.ts";

type Way = (() => Promise<unknown>) | undefined;
/** How much the stack holds. */
export type Holdings = { tools: number; turns: number; waiting: number; steps: number; workflows: number };

const PAYS = { plan: 'pay({ sum: 1 })\nanswer("Paid.")' };

/** What people do with the tasks, tools and workflows that a stack holds. */
export async function timeManaging(rig: Rig, holdings: Holdings): Promise<(string | number)[][]> {
  const { client, command, visit } = rig;
  const turns = await inParallel(holdings.turns, 1, () => client.run({ input: GOAL, conversationId: "long" }));
  const waiting = await inParallel(holdings.waiting, 4, () => client.run(PAYS));
  await inParallel(holdings.workflows, 4, (n) =>
    client.saveWorkflow(`saved_${n}`, { plan: `answer(echo({ n: ${n} }))` }),
  );
  const [long, other] = await inParallel(2, 1, () => client.run({ workflow: "map", params: { size: holdings.steps } }));
  const [first, second, third, fourth] = waiting;
  const LIST = "main .card.list li";

  const ways: Record<string, [http: Way, commandLine: Way, console?: Way]> = {
    "List tasks": [() => client.tasks(), () => command("list"), () => visit("tasks", LIST)],
    "Read a task": [
      () => client.task(long.id),
      () => command("show", long.id),
      () => visit(`tasks/${long.id}`, ".node:enabled"),
    ],
    "Replay its events": [() => Array.fromAsync(client.events(long.id)), () => command("follow", long.id)],
    "Open a conversation": [
      () => client.tasks({ conversationId: "long" }),
      () => command("list", "--conversation", "long"),
      () => visit(`tasks/${turns.at(-1)?.id}`, ".turn-foot"),
    ],
    "Follow it up": [
      () => client.run({ input: GOAL, conversationId: "long" }),
      () => command("run", GOAL, "--conversation", "long"),
    ],
    "List what waits": [() => client.pending(), () => command("pending"), () => visit("inbox", LIST)],
    "Approve, to the task's end": [
      () => client.decide(first.id, first.pending[0].id, { decision: "approve" }, { wait: 25 }),
      () => command("approve", second.id),
    ],
    Cancel: [() => client.cancel(third.id, { wait: 25 }), () => command("cancel", fourth.id)],
    "Search the tools": [
      () => client.tools({ q: "order status" }),
      () => command("tools", "order status"),
      () => visit("tools", LIST),
    ],
    "List workflows": [() => client.workflows(), () => command("workflows"), () => visit("workflows", LIST)],
    "Check the config": [undefined, () => command("check")],
    "Export every task": [() => Array.fromAsync(client.export()), () => command("export")],
    "Delete a task": [() => client.deleteTask(long.id), () => command("delete", other.id)],
  };
  const rows: (string | number)[][] = [["What", "HTTP", "Command line", "Console"]];
  for (const [name, [http, commandLine, page]] of Object.entries(ways)) {
    const row: (string | number)[] = [name];
    for (const way of [http, commandLine, page]) row.push(way ? (await timedWhole(way)).wall : "–");
    rows.push(row);
  }
  return rows;
}
