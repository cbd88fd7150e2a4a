import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { init, type WrappedPdfiumModule } from "@embedpdf/pdfium";

type Exports = Record<keyof WrappedPdfiumModule, (...args: number[]) => number> & { memory: WebAssembly.Memory };

/** PDFium's C interface. Documents, pages and the like are addresses in its memory. */
export type Pdfium = {
  api: WrappedPdfiumModule;
  /** The same functions without their wrappers, for calls that are made for every character. */
  raw: Exports;
  /** The address of 64 bytes for results. */
  out: number;
  float(index: number): number;
  double(index: number): number;
  /** Calls a function that fills a buffer with UTF-16 and returns the size that it needs. */
  string(fill: (buffer: number, bytes: number) => number): string;
};

export async function loadPdfium(maxBytes: number, onOutOfMemory: () => void): Promise<Pdfium> {
  const path = createRequire(import.meta.url).resolve("@embedpdf/pdfium/pdfium.wasm");
  const module = await WebAssembly.compile(await readFile(path));
  let raw!: Exports;
  const api = await init({
    print() {},
    printErr() {},
    instantiateWasm(imports: WebAssembly.Imports, receive: (instance: WebAssembly.Instance) => void) {
      const resize = imports.env?.emscripten_resize_heap as (bytes: number) => boolean;
      // PDFium carries on after some failed allocations, with content missing, so the caller has to be told.
      const capped = (bytes: number): unknown => (bytes >>> 0 > maxBytes ? onOutOfMemory() : resize(bytes));
      const env = { ...imports.env, emscripten_resize_heap: capped };
      const instance = new WebAssembly.Instance(module, { ...imports, env });
      raw = instance.exports as unknown as Exports;
      receive(instance);
      return instance.exports;
    },
  });
  api.PDFiumExt_Init();
  const { malloc, free } = api.pdfium.wasmExports;
  const out = malloc(64);
  let floats = new Float32Array();
  let doubles = new Float64Array();
  return {
    api,
    raw,
    out,
    // A view is emptied whenever the memory grows.
    float(index) {
      if (!floats.length) floats = new Float32Array(raw.memory.buffer, out, 16);
      return floats[index] as number;
    },
    double(index) {
      if (!doubles.length) doubles = new Float64Array(raw.memory.buffer, out, 8);
      return doubles[index] as number;
    },
    string(fill) {
      const bytes = fill(0, 0);
      if (bytes <= 2) return "";
      const buffer = malloc(bytes);
      fill(buffer, bytes);
      const text = Buffer.from(raw.memory.buffer, buffer, bytes - 2).toString("utf16le");
      free(buffer);
      return text.trim();
    },
  };
}
