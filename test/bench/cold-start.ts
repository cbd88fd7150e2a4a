// Each synthesized bundle's size, and the CPU time that a new process spends importing it.
// node --import tsx test/bench/cold-start.ts
import { rmSync } from "node:fs";
import { FUNCTION_NAMES } from "../../infra/project/function-settings.ts";
import { startHost } from "../infra/hosts.ts";
import { bytesIn, synthesize } from "../infra/synthesize.ts";
import { median, printTable } from "./figures.ts";

const RUNS = 5;
// Importing makes no request, so these name nothing.
const env = { ERRAND_TABLE: "-", ERRAND_BUCKET: "-", ERRAND_SECRET: "-", ERRAND_MACHINE: "-" };
const megabytes = (bytes: number): string => (bytes / 2 ** 20).toFixed(1);

const app = synthesize({ files: { "errand.config.ts": "export default {}" } });
const rows = [];
for (const name of FUNCTION_NAMES) {
  const starts = [];
  for (let run = 0; run < RUNS; run++) {
    const host = await startHost(name, app.bundleOf(name), env);
    host.close();
    starts.push(host.cold);
  }
  const middle = (field: string): number => median(starts.map((start) => start[field]));
  rows.push([
    name,
    megabytes(bytesIn(app.bundleOf(name))),
    middle("importCpuMs").toFixed(0),
    megabytes(middle("rssBytes")),
  ]);
}
rmSync(app.folder, { recursive: true });
printTable(`Cold start on Node ${process.version}, median of ${RUNS}`, [
  ["Function", "Unpacked MB", "Import CPU ms", "Memory MB"],
  ...rows,
]);
