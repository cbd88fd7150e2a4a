import type { Config } from "../../../shared/config/config.ts";
import type { Manifest } from "../../../shared/config/manifest.ts";
import { compileSchema } from "../../../shared/json-schema/check.ts";
import { messageOf } from "../../../shared/util/errors.ts";
import { matchesGlob } from "../../../shared/util/glob.ts";
import { suggestNames } from "../../../shared/util/near-names.ts";
import type { Finding } from "./findings.ts";

type NameList = [place: string, patterns?: string[]];

/** Mistakes that let a config load, and would show only in the middle of a task, or never. */
export function configProblems(config: Config, manifest: Manifest): Finding[] {
  return [...badSchemas(manifest), ...strayNames(config, manifest)];
}

function badSchemas({ tools }: Manifest): Finding[] {
  return tools
    .filter(({ shown }) => !shown)
    .flatMap((tool) =>
      (["parameters", "returns"] as const).flatMap((key) => {
        try {
          if (tool[key]) compileSchema(tool[key]);
          return [];
        } catch (error) {
          return { name: `${key} of ${tool.name}`, ok: false, detail: messageOf(error) };
        }
      }),
    );
}

function strayNames(config: Config, { tools, namespaces }: Manifest): Finding[] {
  const names = tools.map(({ name }) => name);
  const lists: NameList[] = [
    ["permissions", Object.keys(config.permissions)],
    ["approvers", Object.keys(config.approvers)],
    ...Object.entries(config.agents).map(([name, agent]): NameList => [`agents.${name}.tools`, agent.tools]),
    ...config.tools.map(({ name, fallback }): NameList => [`fallback of ${name}`, fallback ? [fallback] : []]),
    ...config.triggers.flatMap((trigger, index): NameList[] => [
      [`triggers[${index}].tools`, trigger.tools],
      [`triggers[${index}].permissions`, Object.keys(trigger.permissions)],
    ]),
  ];
  const namesATool = (pattern: string): boolean =>
    names.some((name) => matchesGlob(pattern, name)) || namespaces.some((server) => mayMatchUnder(server, pattern));
  return lists.flatMap(([name, patterns = []]) =>
    patterns
      .filter((pattern) => !namesATool(pattern))
      .map((pattern) => ({ name, ok: false, detail: `${pattern} names no tool.${suggestNames(pattern, names)}` })),
  );
}

/** An MCP server's tools are known only once it runs. */
function mayMatchUnder(server: string, pattern: string): boolean {
  const [start = ""] = pattern.split("*");
  return start.startsWith(`${server}.`) || (start !== pattern && `${server}.`.startsWith(start));
}
