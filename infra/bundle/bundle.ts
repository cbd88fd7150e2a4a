import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ErrandError, type Failure } from "../../shared/util/errors.ts";
import { OWN_EXTENSION, ownModule, ownRequire } from "../project/own-files.ts";
import type { BundleFacts, BundleRequest } from "./build.ts";

export type Bundles = BundleFacts & { folder: string };

/** A construct cannot wait for a promise, and loading a config takes one, so the work is done in a child process. */
export function bundleFunctions(request: BundleRequest): Bundles {
  const folder = mkdtempSync(join(tmpdir(), "errand-bundles-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  const loader = OWN_EXTENSION === ".ts" ? ["--import", pathToFileURL(ownRequire.resolve("tsx")).href] : [];
  execFileSync(process.execPath, [...loader, ownModule("infra/bundle/main"), folder, JSON.stringify(request)], {
    // Whatever the config prints must stay out of the template, which `cdk synth` writes to stdout.
    stdio: ["ignore", 2, 2],
  });
  const outcome: BundleFacts | { failure: Failure } = JSON.parse(readFileSync(join(folder, "outcome.json"), "utf8"));
  if ("failure" in outcome) throw new ErrandError(outcome.failure.code, outcome.failure.message);
  return { ...outcome, folder };
}
