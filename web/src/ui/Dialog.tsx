import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useEffect, useId, useRef, type ReactNode } from "react";
import { Button, IconButton, type Tone } from "./Button";
import { Problem } from "./Feedback";

interface DialogProps {
  title: string;
  onClose: () => void;
  children: ReactNode;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onClose={onClose}
      className="m-auto w-md max-w-[calc(100vw-2rem)] rounded-2xl border bg-page p-5 text-ink shadow-float backdrop:bg-black/45"
    >
      <h2 id={heading} className="mb-3 pr-8 text-base font-semibold wrap-anywhere">
        {title}
      </h2>
      {children}
      <IconButton icon={X} label="Close" onClick={onClose} className="absolute top-4 right-4" />
    </dialog>
  );
}

interface ActionDialogProps extends DialogProps {
  action: string;
  tone?: Tone;
  run: (form: FormData) => Promise<unknown>;
}

/** A form in a dialog. It closes once `run` succeeds, and shows the error if it fails. */
export function ActionDialog({ title, action, tone = "primary", run, onClose, children }: ActionDialogProps) {
  const submit = useMutation({ mutationFn: run, onSuccess: onClose });
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="flex flex-col gap-4"
        onSubmit={(event) => {
          event.preventDefault();
          submit.mutate(new FormData(event.currentTarget));
        }}
      >
        {children}
        <Problem error={submit.error} />
        <div className="flex justify-end gap-2">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" tone={tone} busy={submit.isPending}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
