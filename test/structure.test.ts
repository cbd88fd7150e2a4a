import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
/** Read from the text, as a compiler would drop the imports of types. */
const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*"(\.\.?\/[^"]+)"/g;

/** For each folder, the others that it imports, each with one import that shows it. */
function folderImports() {
  const files = ["shared", "functions", "infra", "clients"]
    .flatMap((top) => readdirSync(join(ROOT, top), { recursive: true }).map((path) => join(top, path)))
    .filter((path) => /\.tsx?$/.test(path));
  const imports = new Map();
  for (const file of ["index.ts", ...files]) {
    const folder = dirname(file);
    if (!imports.has(folder)) imports.set(folder, new Map());
    for (const [, path] of readFileSync(join(ROOT, file), "utf8").matchAll(RELATIVE_IMPORT)) {
      const target = dirname(join(folder, path));
      if (target !== folder) imports.get(folder).set(target, `${file} imports ${path}`);
    }
  }
  return imports;
}

/** The shortest run of imports that leads from a folder back to it. */
function circleThrough(start, imports) {
  const routes = new Map([[start, []]]);
  for (const [folder, route] of routes) {
    for (const [target, example] of imports.get(folder) ?? []) {
      if (target === start) return [...route, example];
      if (!routes.has(target)) routes.set(target, [...route, example]);
    }
  }
}

test("no folder of the source is in an import circle", () => {
  const imports = folderImports();
  expect(imports.get(join("shared", "store")).has(join("shared", "task"))).toBe(true);
  const circles = [...imports.keys()].map((folder) => circleThrough(folder, imports)).filter(Boolean);
  const [shortest] = circles.sort((a, b) => a.length - b.length);
  expect(shortest).toBeUndefined();
});
