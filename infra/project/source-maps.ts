import { relative, resolve } from "node:path";

/** esbuild names sources from the bundle's folder, which is temporary. `base` keeps a machine's paths out of a deploy. */
export function withSourcePaths(map: string, bundleFolder: string, base?: string): string {
  const parsed: { sources: string[] } = JSON.parse(map);
  const paths = parsed.sources.map((source) => resolve(bundleFolder, decodeURI(source)));
  return JSON.stringify({ ...parsed, sources: base === undefined ? paths : paths.map((path) => relative(base, path)) });
}
