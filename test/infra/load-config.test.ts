import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../infra/project/load-config.ts";
import { tempFolder } from "./scripted-runtime.ts";

function project(files: Record<string, string>, folder = tempFolder()) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

test.each(["{}", '{"type":"module"}'])("a TypeScript config loads, and loads afresh, under %s", async (packageJson) => {
  const folder = project({
    "package.json": packageJson,
    "node_modules/greeting/index.js": 'module.exports = "Hello";',
    "lib/rules.txt": "Be brief.",
    "lib/rules.ts": `import { readFileSync } from "node:fs";
      import { createRequire } from "node:module";
      const require = createRequire(import.meta.url);
      export const rules: string = readFileSync(new URL("rules.txt", import.meta.url), "utf8") + require("node:os").EOL;`,
    "errand.config.ts": `import { defineConfig, defineTool } from "errand";
      import greeting from "greeting";
      import * as z from "zod";
      import { rules } from "./lib/rules";
      enum Effect { Read = "read" }
      const tool = defineTool({ name: "t", description: greeting, parameters: z.object({}), effect: Effect.Read, run() {} });
      export default defineConfig({ instructions: await rules.trim(), tools: [tool] });`,
  });
  const path = join(folder, "errand.config.ts");
  expect(await loadConfig(path)).toMatchObject({ instructions: "Be brief.", tools: [{ description: "Hello" }] });
  project({ "lib/rules.ts": 'export const rules = "Be kind.";' }, folder);
  expect((await loadConfig(path)).instructions).toBe("Be kind.");
});

test("the config is looked for in the working folder, and may be absent", async () => {
  const [before, folder] = [process.cwd(), tempFolder()];
  onTestFinished(() => process.chdir(before));
  process.chdir(folder);
  expect((await loadConfig()).tools).toEqual([]);
  project({ "errand.config.js": 'module.exports = { instructions: require("node:path").basename("a/b") };' }, folder);
  expect((await loadConfig()).instructions).toBe("b");
  await expect(loadConfig("other.ts")).rejects.toThrow(/other\.ts does not exist/);
});

test.each([
  ["export default {\n  tools: [,,(", /c\.ts:2:/],
  ['import "no-such-package"; export default {}', /no-such-package/],
  ['throw new Error("no database")', /no database/],
  ["export const tools = []", /no default export/],
  ["export default { tool: [] }", /"tool"/],
])("the error for %j names the file and the cause", async (text, cause) => {
  const path = join(project({ "c.ts": text }), "c.ts");
  const error = await loadConfig(path).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "bad_config", message: expect.stringContaining(path) });
  expect(error.message).toMatch(cause);
});
