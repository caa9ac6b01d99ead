import type { Attachment } from "./events";
import { route, send } from "./http";

export function fileUrl(project: string, path: string): string {
  return route`/projects/${project}/files/` + path.split("/").map(encodeURIComponent).join("/");
}

/** Stores a file for a message, in a folder of its own so that equal names don't collide. */
export async function uploadAttachment(file: File): Promise<Attachment> {
  const folder = crypto.getRandomValues(new Uint32Array(1)).join("");
  const attachment = { project: "workspace", path: `uploads/${folder}/${file.name}` };
  await send(fileUrl(attachment.project, attachment.path), { method: "PUT", body: file });
  return attachment;
}
