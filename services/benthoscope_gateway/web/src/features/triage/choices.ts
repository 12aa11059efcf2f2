/** How a triage's question is put, and the key of each choice. */

import type { Shortcut } from "../../lib/ui/keys";
import type { Triage } from "./queries";

// Enough for 50 labels. The missing letters have other uses in the triage's views.
const KEYS = [
  ..."0123456789ABDFGHILMNOPRSTWXY",
  ...[..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].map((letter) => `Shift+${letter}`),
];

export const choiceName = ({ choices }: Triage, choice: number | null) =>
  choices[choice ?? -1]?.name ?? "cannot tell";

export const choiceShortcuts = (triage: Triage, choose: (choice: number) => void): Shortcut[] =>
  triage.choices.map(({ name }, choice) => {
    const key = KEYS[choice] ?? "";
    const keys = choice < 10 ? [key, `Digit${key}`] : [key];
    return { keys, shown: key, label: name, run: () => choose(choice) };
  });

export const titleOf = ({ id, subject, job_id }: Triage) =>
  `Triage ${id}: ${job_id === null ? "whole images" : `${subject} of job ${job_id}`}`;

export const choicesOf = ({ choices }: Triage) => choices.map(({ name }) => name).join(" · ");

export const suitsRapidView = ({ choices }: Triage) => choices.length === 2;
