import { rmSync } from "node:fs";
import { join } from "node:path";
import { ErrandClient } from "../../clients/client.ts";
import { startRuntime } from "../../infra/local/runtime.ts";
import { FUNCTION_NAMES, type FunctionName } from "../../infra/project/function-settings.ts";
import { type Host, startGateway, startHost } from "./hosts.ts";
import { s3StandIn, secretsManagerStandIn, serve } from "./stand-ins.ts";
import { type SynthOptions, synthesize } from "./synthesize.ts";

const KEY = "the-admin-key";

/** The bundles hold the Linux x64 build of DuckDB, and the rest of what Lambda needs. */
export const CAN_RUN_BUNDLES = process.platform === "linux" && process.arch === "x64";

type Options = SynthOptions & { env?: object; secrets?: object; executeArgv?: string[] };

/** Synthesizes an app, and runs each of its bundles in a process, under the local state machine and table. */
export async function startBundledStack({ env: extraEnv, secrets: values, executeArgv, ...options }: Options) {
  const app = synthesize(options);
  const hosts = {} as Record<FunctionName, Host>;
  const forward = (name: FunctionName) => (event: unknown) => hosts[name].invoke(event);
  const runtime = await startRuntime(
    { dataDir: join(app.folder, "data"), env: {} },
    {
      manifest: app.errand.manifest,
      createHandlers: () => ({
        route: forward("route"),
        plan: forward("plan"),
        execute: forward("execute"),
        summarize: forward("summarize"),
        api: () => new Response(),
        events: async () => {},
      }),
    },
  );
  const s3 = await s3StandIn();
  const secrets = await secretsManagerStandIn(() => JSON.stringify({ ERRAND_API_KEY: KEY, ...values }));
  const bus = await serve((_request, response) => response.end("{}"));

  const { table, machine } = runtime.services;
  const env = {
    AWS_ACCESS_KEY_ID: (await table.client.config.credentials()).accessKeyId,
    AWS_ENDPOINT_URL: s3.url,
    AWS_ENDPOINT_URL_DYNAMODB: `http://127.0.0.1:${(await table.client.config.endpoint?.())?.port}`,
    AWS_ENDPOINT_URL_SFN: `http://127.0.0.1:${(await machine.client.config.endpoint?.())?.port}`,
    AWS_ENDPOINT_URL_SECRETS_MANAGER: secrets.url,
    AWS_ENDPOINT_URL_EVENTBRIDGE: bus.url,
    ERRAND_TABLE: table.name,
    ERRAND_BUCKET: "bucket",
    ERRAND_SECRET: "secrets",
    ERRAND_MACHINE: machine.arn,
    ...extraEnv,
  };
  await Promise.all(
    FUNCTION_NAMES.map(async (name) => {
      hosts[name] = await startHost(name, app.bundleOf(name), env, name === "execute" ? executeArgv : []);
    }),
  );
  const gateway = await startGateway(hosts.api);
  return {
    app,
    hosts,
    url: gateway.url,
    client: new ErrandClient({ url: gateway.url, key: KEY }),
    async close() {
      for (const part of [gateway, ...Object.values(hosts), runtime, s3, secrets, bus]) await part.close();
      rmSync(app.folder, { recursive: true });
    },
  };
}
