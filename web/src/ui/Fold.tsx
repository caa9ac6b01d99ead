import { useState, type ReactNode } from "react";

interface FoldProps {
  summary: ReactNode;
  className?: string;
  summaryClassName?: string;
  startOpen?: boolean;
  children: ReactNode;
}

/** A disclosure whose content is rendered only while it is open. Style its marker with `group-open/fold:`. */
export function Fold({ summary, className = "", summaryClassName = "", startOpen = false, children }: FoldProps) {
  const [open, setOpen] = useState(startOpen);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)} className={`group/fold ${className}`}>
      <summary className={`flex list-none items-center gap-2 -outline-offset-2 select-none ${summaryClassName}`}>
        {summary}
      </summary>
      {open && children}
    </details>
  );
}

export const FOLD_MARKER = "shrink-0 text-soft transition-transform group-open/fold:rotate-90";
