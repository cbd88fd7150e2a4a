import type { ProbeResult } from "../../../shared/model/client/probe.ts";
import { messageOf } from "../../../shared/util/errors.ts";
import { printResult } from "../output/listing.ts";
import { oneLine } from "../output/terminal.ts";

export type Finding = ProbeResult;

/** `check` says what it found, or throws what is wrong. */
export async function attempt(name: string, check: () => Promise<string>): Promise<Finding> {
  try {
    return { name, ok: true, detail: await check() };
  } catch (error) {
    return { name, ok: false, detail: messageOf(error) };
  }
}

export function printFindings(options: { json?: boolean }, findings: Finding[]): void {
  const ok = findings.every((finding) => finding.ok);
  const lines = findings.map((finding) => oneLine(`${finding.ok ? "✓" : "✗"} ${finding.name}: ${finding.detail}`));
  printResult(options, { ok, findings }, lines.join("\n"));
  process.exitCode = ok ? 0 : 1;
}
