import type { FileInfo } from "../config/tool.ts";
import { fileBlob, findFile, registerFile, saveFile } from "../store/files.ts";
import { readBlob } from "../store/values.ts";
import type { Caller } from "./caller.ts";

type Upload = FileInfo & { url: string };
type Download = FileInfo & { read(): Promise<Uint8Array>; url(origin: string): Promise<string> };

export function uploadFile(caller: Caller, name: string, content: Uint8Array): Promise<FileInfo> {
  return saveFile(caller, caller.principal.user, name, content);
}

export async function beginUpload(caller: Caller, name: string, size: number, origin: string): Promise<Upload> {
  const file = await registerFile(caller, caller.principal.user, name, size);
  return { ...file, url: await caller.blobs.uploadUrl(fileBlob(file.id), size, origin) };
}

export async function openFile(caller: Caller, id: string): Promise<Download> {
  const file = await findFile(caller, caller.principal.user, id);
  return {
    ...file,
    read: () => readBlob(caller.blobs, fileBlob(id)),
    url: (origin) => caller.blobs.downloadUrl(fileBlob(id), file.name, origin),
  };
}
