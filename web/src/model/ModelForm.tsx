import { useMutation, useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { modelQuery, saveModel, type ModelSettings } from "../api/model";
import { queries } from "../api/queries";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Loading, Problem } from "../ui/Feedback";
import { Field, textOf } from "../ui/Field";

export function ModelForm({ settings, onSaved }: { settings: ModelSettings; onSaved?: () => void }) {
  const [providerId, setProviderId] = useState(settings.provider ?? settings.providers[0]?.id);
  const selectId = useId();
  const save = useMutation({
    mutationFn: saveModel,
    // The mutation holds the key, so don't keep it around.
    gcTime: 0,
    onSuccess(saved) {
      queries.setQueryData(modelQuery.queryKey, saved);
      onSaved?.();
    },
  });
  const provider = settings.providers.find(({ id }) => id === providerId);
  const current = providerId === settings.provider ? settings : undefined;
  if (!provider) return null;

  const address = (
    <Field
      label="Server address"
      name="base_url"
      type="url"
      required={provider.needs_base_url}
      defaultValue={current?.base_url}
      placeholder={provider.needs_base_url ? "http://localhost:8080/v1" : "The provider's own"}
    />
  );
  return (
    <form
      aria-label="Model"
      className="flex flex-col gap-4"
      onSubmit={(event) => {
        event.preventDefault();
        const form = new FormData(event.currentTarget);
        save.mutate({
          provider: provider.id,
          model: textOf(form, "model"),
          api_key: textOf(form, "api_key") || undefined,
          base_url: textOf(form, "base_url") || undefined,
        });
      }}
    >
      <div className="flex flex-col gap-1.5">
        <label htmlFor={selectId} className="text-[13px] font-medium">
          Provider
        </label>
        <select
          id={selectId}
          className="field"
          value={providerId}
          onChange={(event) => {
            setProviderId(event.target.value);
            save.reset();
          }}
        >
          {settings.providers.map(({ id, label }) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
        </select>
      </div>
      {/* Keyed, so that a key typed for one provider is never sent to another. */}
      <div key={provider.id} className="flex flex-col gap-4">
        {provider.needs_base_url && address}
        <Field label="Model name" name="model" required defaultValue={current?.model ?? provider.default_model ?? ""} />
        <Field
          label="API key"
          name="api_key"
          type="password"
          required={provider.needs_key && !current}
          placeholder={
            current ? "Leave empty to keep the current key" : provider.needs_key ? "" : "If the server needs one"
          }
          hint="Stored encrypted on this server, and sent only to the provider."
        />
        {!provider.needs_base_url && (
          <details>
            <summary className="w-fit rounded text-[13px] text-soft">Use another address</summary>
            <div className="mt-3">{address}</div>
          </details>
        )}
      </div>
      <Problem error={save.error ?? (settings.problem ? { message: settings.problem } : null)} />
      <Button type="submit" tone="primary" busy={save.isPending} className="h-9">
        Save
      </Button>
    </form>
  );
}

export function ModelDialog({ onClose }: { onClose: () => void }) {
  const { data: settings, error } = useQuery(modelQuery);
  return (
    <Dialog title="Model settings" onClose={onClose}>
      {settings?.source === "environment" && (
        <p className="mb-4 text-soft">The server's environment chose this model. What you save here takes its place.</p>
      )}
      {settings ? <ModelForm settings={settings} onSaved={onClose} /> : error ? <Problem error={error} /> : <Loading />}
    </Dialog>
  );
}
