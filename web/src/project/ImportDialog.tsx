import { useState } from "react";
import { importArchive, importAsProject, type Imported } from "../api/files";
import { refresh } from "../api/queries";
import { Button } from "../ui/Button";
import { ActionForm, Dialog } from "../ui/Dialog";
import { Field, textOf } from "../ui/Field";
import { countOf } from "../ui/format";

interface ImportDialogProps {
  project: string;
  onImported: (project: string) => void;
  onClose: () => void;
}

export function ImportDialog({ project, onImported, onClose }: ImportDialogProps) {
  const [asNew, setAsNew] = useState(true);
  const [report, setReport] = useState<Imported>();

  async function run(form: FormData) {
    const archive = form.get("archive") as File;
    const target = asNew ? textOf(form, "name") : project;
    setReport(await (asNew ? importAsProject : importArchive)(target, archive));
    refresh("workspace");
    onImported(target);
  }

  return (
    <Dialog title="Import an archive" onClose={onClose}>
      {report ? (
        <div role="status" className="flex flex-col gap-2 wrap-anywhere">
          <p>Imported {countOf(report.files, "file")}.</p>
          {report.dropped_folder && (
            <p className="text-soft">They were taken out of the folder {report.dropped_folder}.</p>
          )}
          {report.left_out.map(({ path, reason, files }) => (
            <p key={reason} className="text-soft">
              Left out {countOf(files, "file")}, such as <code>{path}</code>: {reason}.
            </p>
          ))}
          <Button autoFocus tone="primary" onClick={onClose} className="mt-2 self-end">
            Done
          </Button>
        </div>
      ) : (
        <ActionForm action="Import" run={run} onCancel={onClose}>
          <Field label="A zip or tar.gz file" name="archive" type="file" accept=".zip,.gz,.tgz" required />
          <label className="flex items-center gap-2">
            <input type="checkbox" checked={asNew} onChange={() => setAsNew(!asNew)} className="size-4 accent-accent" />
            Make a new project of it
          </label>
          {asNew ? (
            <Field label="The project's name" name="name" required hint="Letters, digits, - and _" />
          ) : (
            <p className="text-soft">Its files go into {project}, and replace any with the same path.</p>
          )}
        </ActionForm>
      )}
    </Dialog>
  );
}
