import { CFB } from "@e965/xlsx";

/** The names at the top of an Office container, in lower case. Embedded documents lie deeper. */
export function streamNames(bytes: Buffer): string[] {
  try {
    const paths: string[] = CFB.read(bytes, { type: "buffer" }).FullPaths;
    return paths.map((path) => path.slice(path.indexOf("/") + 1).toLowerCase());
  } catch {
    return [];
  }
}
