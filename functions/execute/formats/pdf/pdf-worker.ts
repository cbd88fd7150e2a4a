import { parentPort, workerData } from "node:worker_threads";
import { type PageText, readPage } from "./page.ts";
import { loadPdfium } from "./pdfium.ts";

export type Summary = { title: string; notes: string[] };
/** A file is answered with each of its pages, then its summary. */
export type Reply = PageText | (Summary & { reusable: boolean }) | "encrypted" | "out of memory";

const REUSABLE_BYTES = 64 * 2 ** 20;
const PASSWORD_ERROR = 4;
const SECURITY_ERROR = 5;
const DYNAMIC_XFA = 2;

const send = (reply: Reply): void => parentPort?.postMessage(reply);

const pdfium = await loadPdfium(workerData * 2 ** 20, () => {
  send("out of memory");
  // Ends this thread only.
  process.exit();
});
const { api, raw } = pdfium;

function notesOn(document: number): string[] {
  const notes: string[] = [];
  if (api.FPDF_GetFormType(document) === DYNAMIC_XFA) {
    notes.push("The content of an XFA form was not read. Print it to a new PDF, and use that.");
  }
  if (api.FPDFDoc_GetAttachmentCount(document) > 0) notes.push("Files attached to the PDF were not read.");
  return notes;
}

function read(bytes: Uint8Array): Reply {
  const data = api.pdfium.wasmExports.malloc(bytes.length);
  new Uint8Array(raw.memory.buffer).set(bytes, data);
  const document = api.FPDF_LoadMemDocument(data, bytes.length, "");
  if (!document) {
    if ([PASSWORD_ERROR, SECURITY_ERROR].includes(api.FPDF_GetLastError())) return "encrypted";
    throw new Error("invalid PDF structure");
  }
  const formInfo = api.PDFiumExt_OpenFormFillInfo();
  const form = api.PDFiumExt_InitFormFillEnvironment(document, formInfo);
  const count = api.FPDF_GetPageCount(document);
  for (let index = 0; index < count; index++) send(readPage(pdfium, document, form, index));
  const title = pdfium.string((...buffer) => api.FPDF_GetMetaText(document, "Title", ...buffer));
  const notes = notesOn(document);
  api.PDFiumExt_ExitFormFillEnvironment(form);
  api.PDFiumExt_CloseFormFillInfo(formInfo);
  api.FPDF_CloseDocument(document);
  api.pdfium.wasmExports.free(data);
  return { title, notes, reusable: raw.memory.buffer.byteLength <= REUSABLE_BYTES };
}

parentPort?.on("message", (bytes: Uint8Array) => send(read(bytes)));
