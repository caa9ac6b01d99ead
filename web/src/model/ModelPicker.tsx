import { useQuery } from "@tanstack/react-query";
import { ChevronDown } from "lucide-react";
import { useState } from "react";
import { modelQuery } from "../api/model";
import { ActionDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";

interface ModelPickerProps {
  /** The chat's own `PROVIDER/MODEL`, if it has one. */
  model: string | null;
  onPick: (model: string) => Promise<unknown>;
}

export function ModelPicker({ model, onPick }: ModelPickerProps) {
  const [picking, setPicking] = useState(false);
  const settings = useQuery(modelQuery).data;
  if (!settings?.configured) return null;
  const usual = `${settings.provider}/${settings.model}`;
  const current = model || usual;
  return (
    <>
      <button
        type="button"
        onClick={() => setPicking(true)}
        className="flex h-8 min-w-0 items-center gap-1 rounded-lg px-2 text-[13px] text-soft hover:bg-wash hover:text-ink"
      >
        <span className="sr-only">This chat's model:</span>
        <span className="truncate">{current.slice(current.indexOf("/") + 1)}</span>
        <ChevronDown size={14} className="shrink-0" />
      </button>
      {picking && (
        <ModelChoices
          known={[...new Set([usual, ...settings.saved])]}
          current={current}
          onPick={(picked) => onPick(picked === usual ? "" : picked)}
          onClose={() => setPicking(false)}
        />
      )}
    </>
  );
}

interface ModelChoicesProps {
  /** The workspace's model first. */
  known: string[];
  current: string;
  onPick: (model: string) => Promise<unknown>;
  onClose: () => void;
}

function ModelChoices({ known, current, onPick, onClose }: ModelChoicesProps) {
  const [name, setName] = useState(current);
  return (
    <ActionDialog title="This chat's model" action="Use it" run={() => onPick(name.trim())} onClose={onClose}>
      <div className="divide-y overflow-hidden rounded-xl border bg-raised">
        {known.map((model, index) => (
          <label key={model} className="flex h-10 items-center gap-2.5 px-3 hover:bg-wash">
            <input
              type="radio"
              name="known"
              checked={model === name}
              onChange={() => setName(model)}
              className="accent-accent"
            />
            <span className="flex-1 truncate">{model}</span>
            {index === 0 && <span className="text-xs text-soft">Default</span>}
          </label>
        ))}
      </div>
      <Field
        label="Model"
        required
        value={name}
        onChange={(event) => setName(event.target.value)}
        hint="Or write any model of a provider that is set up, as provider/model."
      />
    </ActionDialog>
  );
}
