import { extname } from "node:path";
import { Worker, type WorkerOptions } from "node:worker_threads";

/** Runs the module at `path`, which has no extension and is relative to the module at the URL `from`. */
export function startWorker(path: string, from: string, settings: WorkerOptions): Worker {
  const entry = new URL(`${path}${extname(from)}`, from);
  const options = { env: {}, execArgv: [], ...settings };
  if (extname(entry.pathname) !== ".ts") return new Worker(entry, options);
  // A Worker does not inherit the loader that runs TypeScript source.
  const [loader, file] = [import.meta.resolve("tsx/esm/api"), entry.href].map((url) => JSON.stringify(url));
  const code = `import(${loader}).then((tsx) => { tsx.register(); return import(${file}); })`;
  return new Worker(code, { ...options, eval: true });
}
