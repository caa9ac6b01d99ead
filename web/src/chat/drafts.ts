import { useSyncExternalStore } from "react";

/** Unsent text, by chat. It outlives a reload, and a visit to another chat. */
const listeners = new Set<() => void>();

export const NEW_CHAT = "new";

export function getDraft(chat: string): string {
  return sessionStorage.getItem(`draft:${chat}`) ?? "";
}

export function setDraft(chat: string, text: string): void {
  if (text) sessionStorage.setItem(`draft:${chat}`, text);
  else sessionStorage.removeItem(`draft:${chat}`);
  for (const listener of listeners) listener();
}

/** Puts text before what is already typed, and the cursor in the box. */
export function addToDraft(chat: string, text: string): void {
  setDraft(chat, [text, getDraft(chat)].filter(Boolean).join("\n\n"));
  requestAnimationFrame(() => document.getElementById("composer")?.focus());
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useDraft(chat: string): string {
  return useSyncExternalStore(subscribe, () => getDraft(chat));
}
