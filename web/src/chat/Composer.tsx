import { useMutation } from "@tanstack/react-query";
import { ArrowUp, ListPlus, Paperclip, Square, X } from "lucide-react";
import { useRef, type KeyboardEvent, type ReactNode } from "react";
import type { Outgoing } from "../api/chats";
import type { SendMode } from "../api/events";
import { uploadAttachment } from "../api/files";
import { Button, IconButton, Spinner } from "../ui/Button";
import { Problem } from "../ui/Feedback";
import { baseName } from "../ui/format";
import { addToDraft, changeDraft, useDraft, type Draft } from "./drafts";

const ROUND_BUTTON =
  "grid size-8 shrink-0 place-items-center rounded-full transition hover:opacity-85 disabled:opacity-35";

interface ComposerProps {
  /** The chat whose draft this edits. */
  chat: string;
  placeholder: string;
  onSend: (message: Outgoing) => Promise<unknown>;
  /** Given while there is a turn to stop. */
  onStop?: () => void;
  running?: boolean;
  children?: ReactNode;
}

export function Composer({ chat, placeholder, onSend, onStop, running = false, children }: ComposerProps) {
  const { text, files } = useDraft(chat);
  const picker = useRef<HTMLInputElement>(null);
  const box = useRef<HTMLTextAreaElement>(null);

  const send = useMutation({
    // One at a time, so that messages arrive in the order that they were written.
    scope: { id: `send:${chat}` },
    async mutationFn(message: Draft & { mode: SendMode }) {
      const uploads = message.files.map(async (file) => (file instanceof File ? uploadAttachment(file) : file));
      return onSend({ text: message.text, mode: message.mode, attachments: await Promise.all(uploads) });
    },
    onError: (_, message) => addToDraft(chat, message.text, message.files),
  });
  const empty = !text.trim() && files.length === 0;

  function submit(mode: SendMode) {
    if (empty) return;
    send.mutate({ text: text.trim(), mode, files });
    changeDraft(chat, { text: "", files: [] });
    box.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Escape") onStop?.();
    // A phone's keyboard has no Shift+Enter, so there Enter makes a new line.
    if (event.key !== "Enter" || event.shiftKey || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    submit(event.altKey ? "queue" : "steer");
  }

  const attach = (added: FileList | null) => changeDraft(chat, { files: [...files, ...(added ?? [])] });

  return (
    <div className="flex flex-col gap-2">
      <Problem error={send.error} />
      <div
        className="rounded-2xl border border-edge bg-raised shadow-card transition has-[textarea:focus]:border-accent"
        onDragOver={(event) => event.dataTransfer.types.includes("Files") && event.preventDefault()}
        onDrop={(event) => {
          if (event.dataTransfer.files.length === 0) return;
          event.preventDefault();
          attach(event.dataTransfer.files);
        }}
      >
        {files.length > 0 && (
          <ul aria-label="Attachments" className="flex flex-wrap gap-1.5 px-3 pt-3">
            {files
              .map((file) => (file instanceof File ? file.name : baseName(file.path)))
              .map((name, index) => (
                <li key={index} className="flex max-w-56 items-center rounded-lg bg-wash pl-2.5 text-[13px]">
                  <span className="truncate">{name}</span>
                  <IconButton
                    icon={X}
                    label={`Remove ${name}`}
                    onClick={() => changeDraft(chat, { files: files.toSpliced(index, 1) })}
                  />
                </li>
              ))}
          </ul>
        )}
        <textarea
          id="composer"
          ref={box}
          autoFocus
          aria-label="Message"
          placeholder={placeholder}
          value={text}
          onChange={(event) => changeDraft(chat, { text: event.target.value })}
          onKeyDown={onKeyDown}
          onPaste={({ clipboardData }) => {
            // Office programs put a picture of copied text beside the text.
            if (!clipboardData.getData("text/plain")) attach(clipboardData.files);
          }}
          className="block field-sizing-content max-h-[35dvh] min-h-14 w-full resize-none px-4 pt-3.5 pb-1 text-[15px] outline-none max-sm:text-base"
        />
        <div className="flex items-center gap-1 p-2">
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={(event) => {
              attach(event.target.files);
              event.target.value = "";
            }}
          />
          <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
          <div className="flex min-w-0 flex-1">{children}</div>
          {running && !empty && (
            <Button
              tone="quiet"
              icon={ListPlus}
              title="Send when this turn ends (Alt+Enter)"
              onClick={() => submit("queue")}
            >
              Queue
            </Button>
          )}
          {onStop && (
            <button
              type="button"
              aria-label="Stop"
              title="Stop (Esc)"
              onClick={onStop}
              className={`${ROUND_BUTTON} bg-ink text-page`}
            >
              <Square size={11} fill="currentColor" />
            </button>
          )}
          {!(onStop && empty) && (
            <button
              type="button"
              aria-label="Send"
              title="Send (Enter)"
              disabled={empty}
              onClick={() => submit("steer")}
              className={`${ROUND_BUTTON} bg-accent text-on-accent`}
            >
              {send.isPending ? <Spinner /> : <ArrowUp size={17} />}
            </button>
          )}
        </div>
      </div>
    </div>
  );
}
