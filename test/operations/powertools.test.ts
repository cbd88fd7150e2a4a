import { createSocket } from "node:dgram";
import { once } from "node:events";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { LAMBDA_OPTIONS } from "../../infra/bundle/build.ts";
import { folderWith, ROOT, startNode } from "../cli/harness.ts";
import { startHttp } from "../triggers/servers.ts";

const TASK = `t_${"a".repeat(24)}`;
const SCRIPT = `
  import { awsServices } from "./shared/aws/services.ts";
  import { log, observed } from "./shared/aws/observe.ts";
  const { aws, readObject } = awsServices({ models: {}, secrets: [] });
  await observed("route", async () => log("warn", "Careful"))({ execution: "${TASK}-1", state: { goal: "private" } }, { awsRequestId: "r1" });
  await observed("events", async () => {
    await aws.putMetrics({ FatalErrors: 1, WorkTime: 20 }, "${TASK}");
    await aws.putEvent({ id: "e_1", type: "task.failed" }).catch((error) => log("warn", error.message));
    await aws.deadLetter("body", "why");
    await readObject({ bucket: "inbox", key: "a b" });
  })({}, { awsRequestId: "r2" });`;

test("in a bundle, logs, metrics and traces carry the task's id, and a refused event is noticed", async () => {
  const outdir = await folderWith();
  await build({ ...LAMBDA_OPTIONS, stdin: { contents: SCRIPT, resolveDir: ROOT }, entryNames: "index", outdir });
  const daemon = createSocket("udp4").bind(0, "127.0.0.1");
  onTestFinished(() => void daemon.close());
  await once(daemon, "listening");
  const span = once(daemon, "message");
  const refusal = { FailedEntryCount: 1, Entries: [{ ErrorCode: "InternalFailure" }] };
  const aws = await startHttp((_request, response, count) =>
    response.end(JSON.stringify(count === 1 ? refusal : { MD5OfMessageBody: "841a2d689ad86bd1611447453c22c6fc" })),
  );
  const { code, stdout, stderr } = await startNode(["index.mjs"], outdir, {
    ...{ ERRAND_TABLE: "table", ERRAND_BUCKET: "bucket", ERRAND_SECRET: "secrets" },
    ...{ ERRAND_MACHINE: "arn:aws:states:r:1:stateMachine:Shop", ERRAND_DEAD_LETTERS: `${aws.url}/1/dead` },
    ...{ AWS_ENDPOINT_URL: aws.url, AWS_REGION: "us-east-1", AWS_EC2_METADATA_DISABLED: "true" },
    ...{ AWS_ACCESS_KEY_ID: "test", AWS_SECRET_ACCESS_KEY: "test" },
    ...{ AWS_EXECUTION_ENV: "AWS_Lambda_nodejs24.x", LAMBDA_TASK_ROOT: ROOT },
    AWS_XRAY_DAEMON_ADDRESS: `127.0.0.1:${daemon.address().port}`,
    _X_AMZN_TRACE_ID: "Root=1-5759e988-bd862e3fe1be46a994272793;Parent=53995c3f42cd8ad8;Sampled=1",
  }).ended;
  expect(code, stderr).toBe(0);

  const lines = (stdout + stderr).match(/^\{.*/gm).map((line) => JSON.parse(line));
  const said = (text) => lines.find(({ message }) => message?.includes(text));
  expect(said("Careful")).toMatchObject({ level: "WARN", taskId: TASK, function_request_id: "r1" });
  expect(said("EventBridge refused it: InternalFailure")).not.toHaveProperty("taskId");
  expect(lines.find(({ _aws }) => _aws)).toMatchObject({
    ...{ service: "Shop", taskId: TASK, FatalErrors: 1 },
    _aws: { CloudWatchMetrics: [{ Namespace: "Errand", Dimensions: [["service"]] }] },
  });
  const trace = String((await span)[0]);
  expect(JSON.parse(trace.split("\n")[1])).toMatchObject({ name: "## route", annotations: { taskId: TASK } });
  expect(trace + stdout + stderr).not.toContain("private");
  expect(aws.requests[2].url).toMatch(/^\/inbox\/a%20b/);
  expect(aws.requests.slice(0, 2).map(({ body }) => JSON.parse(body))).toMatchObject([
    { Entries: [{ Source: "errand", DetailType: "task.failed" }] },
    { MessageBody: "body", MessageAttributes: { ErrorMessage: { StringValue: "why" } } },
  ]);
}, 120_000);
