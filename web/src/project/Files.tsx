import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronRight, File, FileSymlink, FileText } from "lucide-react";
import { useState } from "react";
import { folderQuery, searchQuery, type Entry } from "../api/files";
import { Button } from "../ui/Button";
import { Empty, Loading, Problem } from "../ui/Feedback";
import { useSettled } from "../ui/hooks";
import { SearchBox } from "../ui/SearchBox";
import { LIST_ITEM, Split } from "./Split";
import { Viewer, type Place } from "./Viewer";

const ENTRIES_AT_ONCE = 500;

interface Browsing {
  project: string;
  open: Place | undefined;
  onOpen: (place: Place) => void;
}

export function Files({ project }: { project: string }) {
  const [open, setOpen] = useState<Place>();
  const [search, setSearch] = useState("");
  const sought = useSettled(search.trim());
  const browsing = { project, open, onOpen: setOpen };
  const list = (
    <>
      <div className="flex h-11 shrink-0 items-center border-b px-1.5">
        <SearchBox label="Search names and text" value={search} onChange={setSearch} />
      </div>
      <nav aria-label="Files" className="overflow-y-auto p-1.5">
        {sought && <Results text={sought} {...browsing} />}
        <div hidden={Boolean(sought)}>
          <Folder path="" {...browsing} />
        </div>
      </nav>
    </>
  );
  return (
    <Split list={list} chosen={open !== undefined}>
      {open ? (
        <Viewer key={open.path} project={project} place={open} onBack={() => setOpen(undefined)} />
      ) : (
        <Empty icon={FileText} title="No file is open">
          Choose one from the list.
        </Empty>
      )}
    </Split>
  );
}

function Note({ children }: { children: string }) {
  return <p className="p-2 text-[13px] text-soft">{children}</p>;
}

function Folder({ path, ...browsing }: Browsing & { path: string }) {
  const { data: entries, error } = useQuery(folderQuery(browsing.project, path));
  const [shown, setShown] = useState(ENTRIES_AT_ONCE);
  if (!entries) return error ? <Problem error={error} /> : null;
  if (entries.length === 0) return <Note>There are no files here yet.</Note>;
  const foldersFirst = entries.toSorted((a, b) => Number(b.kind === "directory") - Number(a.kind === "directory"));
  return (
    <>
      <ul>
        {foldersFirst.slice(0, shown).map((entry) => (
          <Branch key={entry.name} entry={entry} path={path ? `${path}/${entry.name}` : entry.name} {...browsing} />
        ))}
      </ul>
      {entries.length > shown && (
        <Button tone="quiet" onClick={() => setShown(shown + ENTRIES_AT_ONCE)}>
          Show more of the {entries.length}
        </Button>
      )}
    </>
  );
}

function Branch({ entry: { name, kind }, path, ...browsing }: Browsing & { entry: Entry; path: string }) {
  const [expanded, setExpanded] = useState(false);
  if (kind !== "directory") {
    return (
      <li>
        <FileButton label={name} path={path} link={kind === "symlink"} {...browsing} />
      </li>
    );
  }
  return (
    <li>
      <button
        type="button"
        aria-expanded={expanded}
        onClick={() => setExpanded(!expanded)}
        className={`${LIST_ITEM} flex h-7 items-center gap-1.5`}
      >
        <ChevronRight size={14} className={`shrink-0 text-soft transition-transform ${expanded ? "rotate-90" : ""}`} />
        <span className="truncate">{name}</span>
      </button>
      {expanded && (
        <div className="ml-3.5 border-l pl-0.5">
          <Folder path={path} {...browsing} />
        </div>
      )}
    </li>
  );
}

function FileButton({ label, path, link, open, onOpen }: Browsing & { label: string; path: string; link?: boolean }) {
  const Icon = link ? FileSymlink : File;
  return (
    <button
      type="button"
      title={path}
      aria-current={open?.path === path && !open.line}
      onClick={() => onOpen({ path })}
      className={`${LIST_ITEM} flex h-7 items-center gap-1.5`}
    >
      <Icon size={14} className="shrink-0 text-soft" />
      <span className="truncate">{label}</span>
    </button>
  );
}

function Results({ text, ...browsing }: Browsing & { text: string }) {
  const { project, open, onOpen } = browsing;
  const { data: found, error } = useQuery({ ...searchQuery(project, text), placeholderData: keepPreviousData });
  if (error) return <Problem error={error} />;
  if (!found) return <Loading />;
  const byFile = Map.groupBy(found.matches, ({ path }) => path);
  const paths = [...new Set([...found.paths, ...byFile.keys()])];
  if (paths.length === 0) return <Note>Nothing matches.</Note>;
  return (
    <>
      <ul>
        {paths.map((path) => (
          <li key={path}>
            <FileButton label={path} path={path} {...browsing} />
            {byFile.get(path)?.map(({ line, text }) => (
              <button
                key={line}
                type="button"
                aria-current={open?.path === path && open.line === line}
                onClick={() => onOpen({ path, line })}
                className={`${LIST_ITEM} block h-6 truncate pl-7 font-mono text-xs text-soft`}
              >
                {line}: {text.trim()}
              </button>
            ))}
          </li>
        ))}
      </ul>
      {found.truncated && <Note>There are more matches. Type more to narrow them.</Note>}
    </>
  );
}
