import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../ui/Button";

export const LIST_ITEM =
  "w-full rounded-lg px-2 text-left text-[13px] -outline-offset-2 hover:bg-wash aria-[current=true]:bg-accent-wash";

interface SplitProps {
  list: ReactNode;
  /** Whether an item is chosen. Where there is room for one side only, it then takes the list's place. */
  chosen: boolean;
  children: ReactNode;
}

/** A list, and beside it the chosen item. */
export function Split({ list, chosen, children }: SplitProps) {
  return (
    <div className="flex min-h-0 flex-1">
      <div
        className={`flex w-full shrink-0 flex-col @xl:w-60 @xl:border-r @5xl:w-72 ${chosen ? "@max-xl:hidden" : ""}`}
      >
        {list}
      </div>
      <div className={`flex min-w-0 flex-1 flex-col ${chosen ? "" : "@max-xl:hidden"}`}>{children}</div>
    </div>
  );
}

export function ItemBar({ onBack, children }: { onBack: () => void; children: ReactNode }) {
  return (
    <div className="flex h-11 shrink-0 items-center gap-1.5 border-b px-1.5 text-[13px] @xl:pl-4">
      <IconButton icon={ArrowLeft} label="Back to the list" onClick={onBack} className="@xl:hidden" />
      {children}
    </div>
  );
}
