import type { Command } from "commander";
import { printFindings } from "../checks/findings.ts";
import { DEFAULT_DATA, withConfigOption, withJsonOption } from "../input/options.ts";
import { setStatus } from "../output/terminal.ts";

const HELP = `
Tries the models, search, email, database, browser and MCP servers that the config names, and
looks for its secrets. It spends one small call for each model and one search, and sends no email.
With ERRAND_URL set, it checks that stack instead, by running two small tasks. Exits 1 on any fault.`;

export function define(command: Command): void {
  withConfigOption(withJsonOption(command))
    .addHelpText("after", HELP)
    .action(async (options: { config?: string; json?: boolean }) => {
      setStatus("Checking…");
      const findings = await (process.env.ERRAND_URL
        ? import("../checks/probe-stack.ts").then(({ probeStack }) => probeStack({ ...options, data: DEFAULT_DATA }))
        : import("../checks/probe-services.ts").then(({ probeServices }) => probeServices(options.config))
      ).finally(() => setStatus(""));
      printFindings(options, findings);
    });
}
