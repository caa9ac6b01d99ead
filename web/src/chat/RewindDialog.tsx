import { rewindChat } from "../api/chats";
import { ActionDialog } from "../ui/Dialog";
import { addToDraft } from "./drafts";

export function RewindDialog({ chat, message, onClose }: { chat: string; message: number; onClose: () => void }) {
  async function rewind(form: FormData) {
    const { text, attachments } = await rewindChat(chat, message, form.has("files"));
    addToDraft(chat, text, attachments);
  }
  return (
    <ActionDialog title="Rewind to this message?" action="Rewind" run={rewind} onClose={onClose}>
      <p className="text-soft">
        It leaves the chat, with everything after it, and returns to the message box for you to change. Deployed apps
        stay as they are.
      </p>
      <label className="flex items-center gap-2">
        <input type="checkbox" name="files" defaultChecked className="size-4 accent-accent" />
        Put the files back as they were, too
      </label>
    </ActionDialog>
  );
}
