import type { PlanNode } from "./nodes.ts";

type Box = { node: PlanNode; x: number; y: number };
type Layout = { boxes: Box[]; edges: string[]; nodeWidth: number; height: number };

export const NODE_HEIGHT = 52;
const [NARROWEST, WIDEST] = [140, 200];
/** Between nodes of one level, and between levels. */
const [GAP, STRIDE] = [10, 32];
const TALLEST_COLUMN = 6;

/** Each node's level, and the links that no longer path already implies. */
function levelsOf(nodes: PlanNode[]): { levels: PlanNode[][]; links: [from: string, to: string][] } {
  const placed = new Map<string, { level: number; above: Set<string> }>();
  const levels: PlanNode[][] = [];
  const links: [string, string][] = [];
  for (const node of nodes) {
    const parents = node.after.flatMap((key) => placed.get(key) ?? []);
    const implied = new Set(parents.flatMap(({ above }) => [...above]));
    const level = Math.max(-1, ...parents.map((parent) => parent.level)) + 1;
    for (const key of node.after) if (placed.has(key) && !implied.has(key)) links.push([key, node.key]);
    placed.set(node.key, { level, above: new Set([...implied, ...node.after]) });
    levels[level] = [...(levels[level] ?? []), node];
  }
  return { levels, links };
}

/** Left to right if the levels fit in `width`, and otherwise top to bottom. */
export function layOut(nodes: PlanNode[], width: number): Layout {
  const { levels, links } = levelsOf(nodes);
  const share = (parts: number, gap: number): number => Math.min(WIDEST, (width + gap) / parts - gap);
  const span = (parts: number, size: number, gap: number): number => parts * (size + gap) - gap;
  const most = Math.max(1, ...levels.map((level) => level.length));
  const across = levels.length > 1 && most <= TALLEST_COLUMN && share(levels.length, STRIDE) >= NARROWEST;
  const perRow = Math.max(1, Math.min(most, Math.floor((width + GAP) / (NARROWEST + GAP))));
  const nodeWidth = across ? share(levels.length, STRIDE) : share(perRow, GAP);

  const stride = across ? Math.min(2 * STRIDE, (width - levels.length * nodeWidth) / (levels.length - 1)) : STRIDE;
  const boxes = new Map<string, Box>();
  let height = across ? span(most, NODE_HEIGHT, GAP) : -stride;
  for (const [depth, level] of levels.entries()) {
    for (const [index, node] of level.entries()) {
      const row = Math.floor(index / perRow);
      const inRow = Math.min(perRow, level.length - row * perRow);
      const x = across
        ? (width - span(levels.length, nodeWidth, stride)) / 2 + depth * (nodeWidth + stride)
        : (width - span(inRow, nodeWidth, GAP)) / 2 + (index % perRow) * (nodeWidth + GAP);
      const y = across
        ? (height - span(level.length, NODE_HEIGHT, GAP)) / 2 + index * (NODE_HEIGHT + GAP)
        : height + stride + row * (NODE_HEIGHT + GAP);
      boxes.set(node.key, { node, x, y });
    }
    if (!across) height += stride + span(Math.ceil(level.length / perRow), NODE_HEIGHT, GAP);
  }

  const edges = links.map(([from, to]) => {
    const [a, b] = [boxes.get(from) as Box, boxes.get(to) as Box];
    if (across) {
      const [x, y, endY] = [a.x + nodeWidth, a.y + NODE_HEIGHT / 2, b.y + NODE_HEIGHT / 2];
      return `M${x} ${y}H${b.x - stride}c${stride / 2} 0 ${stride / 2} ${endY - y} ${stride} ${endY - y}`;
    }
    const [x, y, endX] = [a.x + nodeWidth / 2, a.y + NODE_HEIGHT, b.x + nodeWidth / 2];
    return `M${x} ${y}V${b.y - stride}c0 ${stride / 2} ${endX - x} ${stride / 2} ${endX - x} ${stride}`;
  });
  return { boxes: [...boxes.values()], edges, nodeWidth, height: Math.max(0, height) };
}
