/** A report's title, authors and licence, between the form's fields and the server. */

import { queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { inProject } from "../../lib/api/session";
import { defineWrite, latestWins, saved } from "../../lib/outbox";

const ROUTE = "/api/v1/projects/{project_id}/report-details";
export const MAX_NAME = 200;
const MAX_AUTHORS = 100;

export type Details = Schemas["ReportDetails"];
export type Texts = Record<"title" | "authors" | "organisation" | "contact" | "licence", string>;
type Write = { volumeIds: number[]; details: Details };

const paramsOf = (volume_id: number[]) => ({ path: inProject(), query: { volume_id } });
const subjectOf = ({ volumeIds }: Write) => `${volumeIds.toSorted()}`;

export const detailsQuery = (volumeIds: number[]) =>
  queryOptions({
    queryKey: ["report details", volumeIds],
    async queryFn() {
      await saved();
      return body(api.GET(ROUTE, { params: paramsOf(volumeIds) }));
    },
    gcTime: 0,
  });

export const DETAILS = defineWrite<Write, Schemas["StatedDetails"]>({
  name: "report details",
  noun: "change",
  send: ({ volumeIds, details }, signal) =>
    body(api.PUT(ROUTE, { params: paramsOf(volumeIds), body: details, signal })),
  merge: (first, second) => (subjectOf(first) === subjectOf(second) ? second : undefined),
  remainder: latestWins(subjectOf),
  onStored: ({ volumeIds }, stated) =>
    void queryClient.setQueryData(detailsQuery(volumeIds).queryKey, stated),
});

export const textsOf = (details: Details): Texts => ({
  title: details.title ?? "",
  authors: details.authors?.join("\n") ?? "",
  organisation: details.organisation ?? "",
  contact: details.contact ?? "",
  licence: details.licence ?? "",
});

// Pasted text may hold tabs and other control characters, which the server refuses.
const line = (text: string) => text.replace(/[\s\p{Cc}]+/gu, " ").trim();

/** Returns what can be saved of the fields, and why the rest cannot. */
export function read(texts: Texts): { details: Details; problem?: string } {
  const typed = texts.authors.split("\n").map(line).filter(Boolean);
  const authors = typed.filter(({ length }) => length <= MAX_NAME).slice(0, MAX_AUTHORS);
  const contact = line(texts.contact);
  const isAddress = /^[^@ ]+@[^@ ]+$/.test(contact);
  const details = {
    title: line(texts.title) || null,
    authors,
    organisation: line(texts.organisation) || null,
    contact: isAddress ? contact : null,
    licence: (texts.licence || null) as Schemas["Licence"] | null,
  };
  if (authors.length < typed.length) {
    const limits = `up to ${MAX_AUTHORS} lines of up to ${MAX_NAME} characters`;
    return { details, problem: `Not all authors are saved. Give each a line, with ${limits}.` };
  }
  if (contact && !isAddress) {
    return { details, problem: "The contact is saved once it is a whole email address." };
  }
  return { details };
}
