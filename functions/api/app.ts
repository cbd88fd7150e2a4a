import { Hono } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { createRedactor } from "../../shared/privacy/redact.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { authenticate } from "../../shared/service/keys.ts";
import { ErrandError, messageOf } from "../../shared/util/errors.ts";
import { type ConsoleSource, consoleRoutes } from "./console.ts";
import { eventRoutes } from "./events.ts";
import { fileRoutes } from "./files.ts";
import { keyRoutes } from "./keys.ts";
import { openApiDocument } from "./openapi.ts";
import { createApi, type Env } from "./route-spec.ts";
import { taskRoutes } from "./tasks.ts";
import { workflowRoutes } from "./workflows.ts";

/** Any other `ErrandError` is the request's fault, and a 400. */
const STATUSES: Record<string, ContentfulStatusCode> = {
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  newer_format: 500,
  store_busy: 503,
  disk_full: 507,
};

export function createApp(services: Services, consoleSource: ConsoleSource): Hono<Env> {
  const app = new Hono<Env>();
  const api = createApi(app, services);

  app.use("/v1/*", async (c, next) => {
    c.header("cache-control", "no-store");
    c.header("x-content-type-options", "nosniff");
    const principal = await authenticate(services, c.req.header("authorization"));
    c.set("caller", { ...services, principal, signal: c.req.raw.signal });
    await next();
  });
  for (const add of [taskRoutes, eventRoutes, fileRoutes, workflowRoutes, keyRoutes]) add(api);
  consoleRoutes(app, services.blobs, consoleSource);
  app.get("/healthz", (c) => c.json({ ok: true }));
  app.get("/openapi.json", (c) => c.json(openApiDocument(api.specs)));

  app.notFound((c) =>
    c.json(
      { error: { code: "not_found", message: `There is no route ${c.req.method} ${c.req.path}. See /openapi.json.` } },
      404,
    ),
  );
  app.onError(async (error, c) => {
    const redactor = await createRedactor(services.secrets);
    const message = redactor.text(messageOf(error));
    if (error instanceof ErrandError)
      return c.json({ error: { code: error.code, message } }, STATUSES[error.code] ?? 400);
    services.log("error", "A request failed", { path: c.req.path, error: message });
    return c.json(
      {
        error: {
          code: "internal",
          message: `Errand could not finish this request (${error.name}). It is safe to send again, and the log has the cause.`,
        },
      },
      500,
    );
  });
  return app;
}
