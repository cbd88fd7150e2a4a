import { readFileSync } from "node:fs";
import { SourceMap } from "node:module";

const POSITION = /(file:\/\/\S+\.mjs):(\d+):(\d+)/g;

/** By the bundle's URL. Text is parsed when first needed, and null means that the bundle has no map. */
const maps = new Map<string, SourceMap | string | null>();

/** For a bundle whose map does not stay on disk beside it. */
export function keepSourceMap(bundleUrl: string, map: string): void {
  maps.set(bundleUrl, map);
}

function mapOf(bundleUrl: string): SourceMap | null {
  let map = maps.get(bundleUrl);
  try {
    if (map === undefined) map = readFileSync(new URL(`${bundleUrl}.map`), "utf8");
    if (typeof map === "string") map = new SourceMap(JSON.parse(map));
  } catch {
    map = null;
  }
  maps.set(bundleUrl, map);
  return map;
}

/** Names source files and lines in place of a bundle's. Node's own support would read every map at each start. */
export function sourceStack(stack: string): string {
  return stack.replace(POSITION, (position, url: string, line: string, column: string) => {
    const entry = mapOf(url)?.findEntry(Number(line) - 1, Number(column) - 1);
    if (!entry || !("originalSource" in entry) || !entry.originalSource) return position;
    return `${entry.originalSource}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  });
}
