// `npm run deploy`: runs `cdk deploy` with the arguments given, then says what is left to do.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { ownRequire } from "./project/own-files.ts";

function runNode(script: string, args: string[]): number {
  const env = { ...process.env, CDK_DISABLE_CLI_TELEMETRY: "true" };
  return spawnSync(process.execPath, [script, ...args], { env, stdio: "inherit" }).status ?? 1;
}

const args = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "errand-deploy-"));
process.once("exit", () => rmSync(folder, { recursive: true }));
const outputsFile = join(folder, "outputs.json");
const status = runNode(ownRequire.resolve("aws-cdk/bin/cdk"), ["deploy", "--outputs-file", outputsFile, ...args]);
if (status !== 0) process.exit(status);

const { profile } = parseArgs({ args, options: { profile: { type: "string" } }, strict: false }).values;
const asProfile = typeof profile === "string" ? ["--profile", profile] : [];
const stacks: Record<string, Record<string, string>> = JSON.parse(readFileSync(outputsFile, "utf8"));
for (const [stack, { ErrandUrl, ErrandKeyCommand, ErrandSecretArn }] of Object.entries(stacks)) {
  const region = ErrandSecretArn?.split(":")[3];
  if (!region) continue;
  console.log(`
The console and the API are at:
  ${ErrandUrl}
The first key is ERRAND_API_KEY, in the JSON that this prints:
  ${[ErrandKeyCommand, ...asProfile].join(" ")}
To store the secrets that are in .env:
  ${["npm run errand -- secrets push --region", region, ...asProfile].join(" ")}
`);
  const errand = fileURLToPath(new URL("../bin/errand.js", import.meta.url));
  runNode(errand, ["secrets", "list", "--stack", stack, "--region", region, ...asProfile]);
}
