import { useQuery } from "@tanstack/react-query";
import { ChevronDown } from "lucide-react";
import { useState } from "react";
import { modelQuery } from "../api/model";
import { ActionDialog } from "../ui/Dialog";
import { Field, textOf } from "../ui/Field";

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
        <ActionDialog
          title="This chat's model"
          action="Use it"
          run={(form) => onPick(textOf(form, "model"))}
          onClose={() => setPicking(false)}
        >
          <Field
            label="Model"
            name="model"
            list="models"
            defaultValue={model ?? ""}
            placeholder={usual}
            hint="Write it as provider/model. Leave it empty for the workspace's model."
          />
          <datalist id="models">
            <option value={usual} />
            {settings.providers.map(
              ({ id, default_model }) =>
                default_model &&
                `${id}/${default_model}` !== usual && <option key={id} value={`${id}/${default_model}`} />,
            )}
          </datalist>
        </ActionDialog>
      )}
    </>
  );
}
