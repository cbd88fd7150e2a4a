import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { type FunctionName, TIMEOUT_SECONDS } from "../../infra/project/function-settings.ts";
import { serve } from "./stand-ins.ts";

type Piece = { prelude: { statusCode: number; headers: Record<string, string> }; chunk: Buffer };
type Message = Partial<Piece> & { id: string; output?: unknown; error?: string };
export type Host = Awaited<ReturnType<typeof startHost>>;

/** Loads a bundle in a process of its own, which gets nothing from this one's environment. */
export async function startHost(name: FunctionName, folder: string, env: object, execArgv: string[] = []) {
  const child = fork(join(import.meta.dirname, "lambda-host.mjs"), {
    cwd: folder,
    execArgv,
    serialization: "advanced",
    env: {
      TIMEOUT_SECONDS: String(TIMEOUT_SECONDS[name]),
      AWS_REGION: "us-east-1",
      AWS_ACCESS_KEY_ID: name,
      AWS_SECRET_ACCESS_KEY: "test",
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
      POWERTOOLS_LOG_LEVEL: "ERROR",
      POWERTOOLS_METRICS_DISABLED: "true",
      ...env,
    },
  }).setMaxListeners(0);
  const cold: { importCpuMs: number; rssBytes: number } = await new Promise((resolve, reject) =>
    child.once("message", resolve).once("exit", (code) => reject(new Error(`${name} exited with code ${code}`))),
  );

  function invoke(event: unknown, onPiece?: (piece: Piece) => void): Promise<unknown> {
    const id = randomUUID();
    return new Promise((resolve, reject) => {
      child.on("message", function take(message: Message) {
        if (message.id !== id) return;
        if (message.chunk) return onPiece?.(message as Piece);
        child.off("message", take);
        if (message.error) reject(new Error(message.error));
        else resolve(message.output);
      });
      child.send({ id, event });
    });
  }
  return { cold, invoke, close: () => void child.kill() };
}

/** Stands for API Gateway's streaming proxy integration. Its URL ends in the stage, as the real one does. */
export async function startGateway(api: Pick<Host, "invoke">) {
  const { url, close } = await serve(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", url);
    const body = await buffer(request);
    const query = [...new Set(searchParams.keys())].map((key) => [key, searchParams.getAll(key)]);
    const event = {
      httpMethod: request.method,
      path: pathname.replace(/^\/errand\/?/, "/"),
      queryStringParameters: query.length > 0 ? Object.fromEntries(searchParams) : null,
      multiValueQueryStringParameters: query.length > 0 ? Object.fromEntries(query) : null,
      headers: request.headers,
      multiValueHeaders: { ...request.headersDistinct },
      requestContext: { domainName: "api.example.com", stage: "errand", path: pathname },
      body: body.length > 0 ? body.toString("base64") : null,
      isBase64Encoded: body.length > 0,
    };
    await api.invoke(event, ({ prelude, chunk }) => {
      if (!response.headersSent) response.writeHead(prelude.statusCode, prelude.headers);
      response.write(chunk);
    });
    if (!response.headersSent) response.writeHead(502);
    response.end();
  });
  return { url: `${url}/errand/`, close };
}
