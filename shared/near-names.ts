import { distance } from "fastest-levenshtein";

const MOST_LISTED = 10;

/** " Did you mean a, b?", or nothing if no name is near. A model takes even a far-fetched suggestion. */
export function nearNames(wanted: string, names: Iterable<string>): string {
  const target = wanted.slice(0, 200).toLowerCase();
  const gapTo = (name: string): number => {
    const gap = distance(target, name) / Math.max(target.length, name.length, 4);
    return target.length > 2 && name.includes(target) ? gap / 2 : gap;
  };
  const nearest = [...names]
    .map((name) => ({ name, gap: gapTo(name.toLowerCase()) }))
    .filter(({ gap }) => gap <= 0.5)
    .sort((a, b) => a.gap - b.gap)
    .slice(0, 3);
  return nearest.length ? ` Did you mean ${nearest.map(({ name }) => name).join(", ")}?` : "";
}

/** The near names, or else all of them if they are few. */
export function suggestNames(wanted: string, names: Iterable<string>): string {
  const all = [...names];
  const listed = all.length > 0 && all.length <= MOST_LISTED ? ` There is only: ${all.join(", ")}.` : "";
  return nearNames(wanted, all) || listed;
}
