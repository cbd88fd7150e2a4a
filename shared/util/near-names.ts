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

/** " There is only: a, b.", or nothing if the names are too many to list. */
export function onlyNames(names: string[]): string {
  return names.length > 0 && names.length <= MOST_LISTED ? ` There is only: ${names.join(", ")}.` : "";
}

export function suggestNames(wanted: string, names: Iterable<string>): string {
  const all = [...names];
  return nearNames(wanted, all) || onlyNames(all);
}
