/** The pages of a project, the views of a volume, and the pages within each. */

import type { Job } from "../lib/api/client";
import type { Role } from "../lib/api/session";

export const PROJECT_PAGES = [
  { name: "Volumes", page: "/" },
  { name: "Compare", page: "/compare" },
  { name: "Annotations", page: "/annotations" },
  { name: "Models", page: "/models" },
  { name: "Catalogue", page: "/catalogue" },
  { name: "Labels", page: "/labels" },
];

export const COMPARE_TABS = [
  // Each is a route within `compare`.
  { name: "Figures", page: "/compare" },
  { name: "Map", page: "/compare/map" },
  { name: "Report", page: "/compare/report" },
];

export type Tool = {
  name: string;
  /** What it is for, in a few words. */
  purpose: string;
  /** The part of its address after that of the volume or the job. */
  page: string;
  /** Whose address it has. With "either", that is the job's if there is one. */
  of?: "job" | "either";
  /** Further pages that belong to it. */
  also?: string[];
  role?: Role;
  /** The kind of job that has it, if not both. Without a job, the review counts as staged. */
  only?: "continuous" | "staged";
  /** A volume without a video has no tab for it. */
  needsVideo?: boolean;
};

export type View = { name: string; tools: [Tool, ...Tool[]] };

export const VIEWS: View[] = [
  { name: "Overview", tools: [{ name: "Overview", purpose: "Where the work stands", page: "" }] },
  {
    name: "Review",
    tools: [
      {
        name: "Steps",
        purpose: "The steps from images to annotations",
        page: "review",
        also: ["progress"],
        only: "staged",
      },
      {
        name: "Pick the animals",
        purpose: "Answer the patches, while a detector learns from you",
        page: "review",
        also: ["sweep", "proposals", "candidates", "bulk"],
        only: "continuous",
      },
      {
        name: "Progress",
        purpose: "How far the review is, and what the machine is doing",
        page: "progress",
        of: "job",
        only: "continuous",
      },
      {
        name: "What stands out",
        purpose: "Pick the first animals among what differs from the seabed",
        page: "proposals",
        of: "job",
        also: ["sweep"],
        only: "staged",
      },
      {
        name: "Fit shapes",
        purpose: "Fit accepted shapes to their animals",
        page: "refine",
        of: "job",
        role: "annotator",
      },
      {
        name: "Detector’s finds",
        purpose: "Pick the animals among what the trained detector has found",
        page: "candidates",
        of: "job",
        also: ["bulk"],
        only: "staged",
      },
      { name: "As a team", purpose: "Share a review among people and models", page: "triages" },
    ],
  },
  {
    name: "Images",
    tools: [
      { name: "Gallery", purpose: "Look at whole images, and draw", page: "images", of: "either" },
      {
        name: "Videos",
        purpose: "Play the videos, add animals, and exclude stretches",
        page: "videos",
        of: "either",
        needsVideo: true,
      },
      { name: "Table", purpose: "Each image’s counts, area and transect", page: "frames" },
      { name: "Scale", purpose: "Check the laser dots, and scales in doubt", page: "scale" },
      { name: "Overlap", purpose: "Check which images show the same seabed", page: "overlaps" },
      { name: "Navigation", purpose: "Give the images positions from a log", page: "navigation" },
    ],
  },
  {
    name: "Annotations",
    tools: [
      { name: "Browse", purpose: "Check what is accepted", page: "annotations", of: "either" },
      { name: "Outlines", purpose: "Trace the animals, to measure them", page: "outlines" },
      { name: "Suggestions", purpose: "Let a classifier suggest labels", page: "names" },
      {
        name: "Doubtful labels",
        purpose: "Check the labels that the classifier disagrees with",
        page: "disagreements",
      },
      { name: "Split a label", purpose: "Sort one label into finer ones", page: "split" },
      { name: "Duplicates", purpose: "Merge annotations of the same animal", page: "duplicates" },
      { name: "Disputes", purpose: "Settle what people disagree on", page: "disputes" },
    ],
  },
  {
    name: "Cover",
    tools: [{ name: "Cover", purpose: "Estimate percent cover from sample points", page: "cover" }],
  },
  {
    name: "Results",
    tools: [
      {
        name: "Counts and audit",
        purpose: "Counts and densities, and how many animals were missed",
        page: "numbers",
        also: ["audits"],
      },
      { name: "Map", purpose: "Where each taxon was found", page: "map" },
      {
        name: "Along the path",
        purpose: "Lengths and densities of transects and their segments",
        page: "segments",
      },
      {
        name: "By substrate",
        purpose: "Densities of the animals on each substrate of the classifier’s map",
        page: "substrates",
      },
      { name: "Report", purpose: "Download the report and its tables", page: "report" },
      { name: "Export", purpose: "Take the annotations to other tools", page: "export" },
    ],
  },
];

export function toolsOf({ tools }: View, job?: Job): Tool[] {
  const kind = job?.settings.continuous ? "continuous" : "staged";
  return tools.filter(({ only = kind }) => only === kind);
}

/** Returns the view and the tool that an address of a volume or a job belongs to. */
export function placeOf(pathname: string, job?: Job): { view?: View; tool?: Tool } {
  const [, owner, , given = ""] = pathname.split("/");
  const page = owner === "jobs" && !given ? "review" : given;
  for (const view of VIEWS) {
    const tool = toolsOf(view, job).find((each) => each.page === page || each.also?.includes(page));
    if (tool) return { view, tool };
  }
  return {};
}

/** Returns a tool's address, or nothing if it needs a job and there is none. */
export function addressOf(tool: Tool, volumeId: number, jobId?: number): string | undefined {
  if (jobId && tool.page === "review") return `/jobs/${jobId}`;
  if (jobId && tool.of) return `/jobs/${jobId}/${tool.page}`;
  if (tool.of === "job") return undefined;
  return `/volumes/${volumeId}${tool.page && "/"}${tool.page}`;
}
