export const DEGREE = Math.PI / 180;

/** In points, with y upwards. */
export type Box = { left: number; bottom: number; right: number; top: number };
export type Span = { left: number; right: number };

/** Characters drawn in one go. It is measured with the page turned so that they run from left to right. */
export type Word = Span & {
  text: string;
  baseline: number;
  size: number;
  /** Degrees anticlockwise, from 0 to 359. */
  angle: number;
  /** Its place in the order of drawing. */
  order: number;
  /** The drawing command that it came from. */
  object: number;
  /** How many spaces were drawn just before it. */
  spaces: number;
  /** A form value or the like, which stands alone and whose text is already in reading order. */
  whole?: boolean;
  struck?: boolean;
};

/** The box as it lies once the page is turned clockwise by `angle`. */
export function turned({ left, bottom, right, top }: Box, angle: number): Box {
  const [cos, sin] = [Math.cos(angle * DEGREE), Math.sin(angle * DEGREE)];
  const xs = [left, right].flatMap((x) => [bottom, top].map((y) => x * cos + y * sin));
  const ys = [left, right].flatMap((x) => [bottom, top].map((y) => y * cos - x * sin));
  return { left: Math.min(...xs), bottom: Math.min(...ys), right: Math.max(...xs), top: Math.max(...ys) };
}

/** Negative where there is a gap between them. */
export function overlap(a: Span, b: Span): number {
  return Math.min(a.right, b.right) - Math.max(a.left, b.left);
}

/** Splits a list wherever an item does not belong with the group so far. */
export function runsOf<Item>(items: Item[], belongs: (item: Item, last: Item, first: Item) => boolean): Item[][] {
  const runs: Item[][] = [];
  for (const item of items) {
    const run = runs.at(-1);
    if (run && belongs(item, run.at(-1) as Item, run[0] as Item)) run.push(item);
    else runs.push([item]);
  }
  return runs;
}
