import { AppWindow, X } from "lucide-react";
import type { EventOf } from "../api/events";
import { IconButton } from "../ui/Button";
import { Empty } from "../ui/Feedback";
import { Preview } from "./Preview";

export type Tab = "preview";

export interface PanelProps {
  tab: Tab;
  deploy: EventOf<"preview"> | undefined;
  /** The project that the chat last worked on. */
  project: string | undefined;
  onTab: (tab: Tab) => void;
  onClose: () => void;
}

export function Panel({ deploy, onClose }: PanelProps) {
  return (
    <section aria-label="Beside the chat" className="flex min-w-0 flex-1 flex-col bg-sunken lg:border-l">
      <div className="flex h-13 shrink-0 items-center justify-between px-2.5">
        <h2 className="px-2 font-medium">Preview</h2>
        <IconButton icon={X} label="Back to the chat" onClick={onClose} />
      </div>
      <div className="flex min-h-0 flex-1 flex-col overflow-hidden border-t bg-page sm:mx-2.5 sm:mb-2.5 sm:rounded-xl sm:border">
        {deploy ? (
          <Preview key={deploy.app} deploy={deploy} />
        ) : (
          <Empty icon={AppWindow} title="Nothing is deployed yet">
            When this chat deploys an app, it opens here.
          </Empty>
        )}
      </div>
    </section>
  );
}
