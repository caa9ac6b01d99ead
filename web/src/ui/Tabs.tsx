import type { LucideIcon } from "lucide-react";
import type { KeyboardEvent, ReactNode } from "react";

interface TabsProps<Id> {
  tabs: readonly { id: Id; label: string; icon: LucideIcon }[];
  current: Id;
  onChange: (id: Id) => void;
}

export function Tabs<Id extends string>({ tabs, current, onChange }: TabsProps<Id>) {
  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    const next = step && tabs.at((tabs.findIndex(({ id }) => id === current) + step) % tabs.length);
    if (!next) return;
    onChange(next.id);
    document.getElementById(`tab-${next.id}`)?.focus();
  }
  return (
    <div role="tablist" onKeyDown={onKeyDown} className="flex shrink-0 rounded-[10px] bg-wash p-0.5">
      {tabs.map(({ id, label, icon: Icon }) => (
        <button
          key={id}
          id={`tab-${id}`}
          type="button"
          role="tab"
          aria-selected={id === current}
          tabIndex={id === current ? 0 : -1}
          onClick={() => onChange(id)}
          className="flex h-7.5 items-center gap-1.5 rounded-lg px-2 text-[13px] font-medium text-soft transition hover:text-ink aria-selected:bg-chosen aria-selected:text-ink aria-selected:shadow-card sm:px-3"
        >
          <Icon size={14} className="max-sm:hidden" />
          {label}
        </button>
      ))}
    </div>
  );
}

export function TabPanel({ tab, children }: { tab: string; children: ReactNode }) {
  return (
    <div
      role="tabpanel"
      aria-labelledby={`tab-${tab}`}
      className="@container flex min-h-0 flex-1 flex-col overflow-hidden border-t bg-page sm:mx-2.5 sm:mb-2.5 sm:rounded-xl sm:border"
    >
      {children}
    </div>
  );
}
