import { useQuery } from "@tanstack/react-query";
import { Link, useLocation } from "react-router";
import { videosQuery } from "../features/video/queries";
import type { Job } from "../lib/api/client";
import { can } from "../lib/api/session";
import styles from "./Tabs.module.css";
import { addressOf, placeOf, toolsOf, VIEWS } from "./views";

type Props = { volumeId: number; job?: Job };

/** The one tab bar of a volume and of its jobs. */
export function ViewTabs({ volumeId, job }: Props) {
  const { view: open } = placeOf(useLocation().pathname, job);
  return (
    <nav aria-label="Views">
      {VIEWS.map((view) => (
        <Link
          key={view.name}
          to={addressOf(view.tools[0], volumeId, job?.id) ?? ""}
          aria-current={view === open ? "page" : undefined}
        >
          {view.name}
        </Link>
      ))}
    </nav>
  );
}

/** The row of the open view's pages. A view with only one page has none. */
export function ToolTabs({ volumeId, job }: Props) {
  const { view, tool: open } = placeOf(useLocation().pathname, job);
  const hasPlayer = !!view?.tools.some(({ needsVideo }) => needsVideo);
  const { data: videos } = useQuery({ ...videosQuery(volumeId), enabled: hasPlayer });
  if (!view || view.tools.length < 2) return null;
  return (
    <nav className={styles.tools} aria-label="Pages of this view">
      {toolsOf(view, job).map((tool) => {
        const address = addressOf(tool, volumeId, job?.id);
        if (!address || !can(tool.role ?? "viewer")) return null;
        if (tool.needsVideo && !videos?.length) return null;
        return (
          <Link
            key={tool.name}
            to={address}
            title={tool.purpose}
            aria-current={tool === open ? "page" : undefined}
          >
            {tool.name}
          </Link>
        );
      })}
    </nav>
  );
}
