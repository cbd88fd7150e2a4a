import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Task } from "../../client.ts";
import { Graph } from "../plan/graph.tsx";
import { nodesOf, type Site } from "../plan/nodes.ts";
import { api } from "../state/session.ts";
import { Skeleton } from "../ui/states.tsx";
import type { Round } from "./progress.ts";

type Props = { task: Task; rounds: Map<number, Round>; onOpen(stepIds: string[]): void };

/** Asks for one plan's graph at a time, so that a plan that is streaming in makes few requests. */
function useSites(rounds: Map<number, Round>): Map<number, Site[]> {
  const [known, setKnown] = useState(new Map<number, { text: string; sites: Site[] }>());
  const asking = useRef(false);
  useEffect(() => {
    const stale = [...rounds].find(([round, { text }]) => known.get(round)?.text !== text);
    if (!stale || asking.current) return;
    const [round, { text }] = stale;
    asking.current = true;
    void api()
      .checkPlan(text)
      // The steps are still drawn, with no links between them.
      .catch(() => ({ graph: [] }))
      .then(({ graph }) => {
        asking.current = false;
        setKnown(new Map(known).set(round, { text, sites: graph }));
      });
  });
  return new Map([...known].map(([round, { sites }]) => [round, sites]));
}

export function LiveGraph({ task, rounds, onOpen }: Props): VNode {
  const sites = useSites(rounds);
  if (sites.size === 0) return <Skeleton />;
  return <Graph nodes={nodesOf(sites, task.steps)} ended={task.endedAt !== undefined} onOpen={onOpen} />;
}
