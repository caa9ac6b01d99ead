import { useQuery } from "@tanstack/react-query";
import { Download, Files as FilesIcon, GitFork, History as HistoryIcon, Upload } from "lucide-react";
import { Activity, useState } from "react";
import { archiveUrl, projectsQuery } from "../api/files";
import { cloneUrl } from "../api/history";
import { Command } from "../ui/Code";
import { Dialog } from "../ui/Dialog";
import { Menu, MenuItem } from "../ui/Menu";
import { Files } from "./Files";
import { History } from "./History";
import { ImportDialog } from "./ImportDialog";

export const PROJECT_TABS = [
  { id: "files", label: "Files", icon: FilesIcon },
  { id: "history", label: "History", icon: HistoryIcon },
] as const;

export type ProjectTab = (typeof PROJECT_TABS)[number]["id"];

/** The first of `wishes` that is a project, or else one that the person made, or else `workspace`. */
export function useProject(...wishes: (string | undefined)[]): string | undefined {
  const projects = useQuery(projectsQuery).data ?? [];
  return (
    wishes.find((wish) => wish && projects.includes(wish)) ??
    projects.find((name) => name !== "workspace") ??
    projects[0]
  );
}

/** A tab that is out of sight keeps its place, and asks the server for nothing. */
export function ProjectView({ project, tab }: { project: string; tab: string }) {
  return (
    <>
      <Activity mode={tab === "files" ? "visible" : "hidden"}>
        <Files project={project} />
      </Activity>
      <Activity mode={tab === "history" ? "visible" : "hidden"}>
        <History project={project} />
      </Activity>
    </>
  );
}

export function ProjectPicker({ project, onPick }: { project: string | undefined; onPick: (project: string) => void }) {
  const { data: projects, error } = useQuery(projectsQuery);
  const [dialog, setDialog] = useState<"import" | "clone">();
  const close = () => setDialog(undefined);
  if (!project)
    return (
      error && (
        <p role="alert" className="truncate text-bad">
          {error.message}
        </p>
      )
    );
  return (
    <div className="flex min-w-0 items-center gap-1">
      <select
        aria-label="Project"
        value={project}
        onChange={(event) => onPick(event.target.value)}
        className="field h-8 max-w-48 truncate pl-2.5 text-[13px] font-medium"
      >
        {projects?.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <Menu label="Project actions">
        <MenuItem icon={Upload} onClick={() => setDialog("import")}>
          Import an archive
        </MenuItem>
        {(["zip", "tar.gz"] as const).map((format) => (
          <MenuItem key={format} icon={Download} href={archiveUrl(project, format)} download={`${project}.${format}`}>
            Export as {format}
          </MenuItem>
        ))}
        <MenuItem icon={GitFork} onClick={() => setDialog("clone")}>
          Clone with git
        </MenuItem>
      </Menu>
      {dialog === "import" && <ImportDialog project={project} onImported={onPick} onClose={close} />}
      {dialog === "clone" && (
        <Dialog title={`Clone ${project}`} onClose={close}>
          <Command text={`git clone ${cloneUrl(project)}`} />
          <p className="mt-3 leading-relaxed text-soft">
            The user name can be anything. The password is an API token, such as the one in the file{" "}
            <code>owner-token</code> in the server's data directory. A push to <code>main</code> changes the files here.
          </p>
        </Dialog>
      )}
    </div>
  );
}
