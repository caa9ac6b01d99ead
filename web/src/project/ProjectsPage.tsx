import { useState } from "react";
import { useLocation } from "wouter";
import { TopBar } from "../shell/Shell";
import { useTitle } from "../ui/hooks";
import { TabPanel, Tabs } from "../ui/Tabs";
import { PROJECT_TABS, ProjectPicker, ProjectView, useProject, type ProjectTab } from "./ProjectView";

/** Files and history without a chat. */
export function ProjectsPage({ name }: { name: string | undefined }) {
  const [, navigate] = useLocation();
  const [tab, setTab] = useState<ProjectTab>("files");
  const project = useProject(name);
  useTitle(project ?? "Projects");
  return (
    <div className="flex min-w-0 flex-1 flex-col bg-sunken">
      <TopBar>
        <h1 className="sr-only">Projects</h1>
        <Tabs tabs={PROJECT_TABS} current={tab} onChange={setTab} />
        <div className="flex min-w-0 flex-1 justify-end">
          <ProjectPicker project={project} onPick={(picked) => navigate(`/projects/${picked}`)} />
        </div>
      </TopBar>
      <TabPanel tab={tab}>{project && <ProjectView key={project} project={project} tab={tab} />}</TabPanel>
    </div>
  );
}
