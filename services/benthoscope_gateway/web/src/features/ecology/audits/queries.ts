import { queryOptions } from "@tanstack/react-query";
import { api, body, everyItem, type Schemas } from "../../../lib/api/client";
import { saved } from "../../../lib/outbox";

export type Audit = Schemas["Audit"];
export type Unit = Schemas["AuditUnit"];
export type Mark = Schemas["AuditMark"] & { key: string };

export const inAudit = (audit_id: number) => ({ path: { audit_id } });

export const auditPath = ({ id, volume_id }: Audit) => `/volumes/${volume_id}/audits/${id}`;

export const unitNoun = ({ is_tiled }: Audit) => (is_tiled ? "tile" : "image");

/** Reads the audit once for each visit. The replies to the user's marks keep it up to date. */
export const sampleQuery = (id: number) =>
  queryOptions({
    queryKey: ["audits", id],
    queryFn: async () => {
      await saved();
      const [audit, units] = await Promise.all([
        body(api.GET("/api/v1/audits/{audit_id}", { params: inAudit(id) })),
        everyItem((query) =>
          api.GET("/api/v1/audits/{audit_id}/units", { params: { ...inAudit(id), query } }),
        ),
      ]);
      return { audit, units };
    },
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
