/** The controls that say what a group is, and what the unit of its interval is. */

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useMatch } from "react-router";
import { can } from "../../lib/api/session";
import { Select } from "../../lib/ui/forms/Select";
import { ui } from "../../lib/ui/styles";
import { Field } from "../navigation/Field";
import { useAddress } from "./address";
import { attributeName, attributeNamed, groupingsQuery } from "./queries";
import { VolumeValues } from "./VolumeValues";

const BY_VOLUME = "volume";
const SITE = "site";
// No column has an empty key.
const NEW_SITES = "";
const SEGMENTS_M = [10, 25, 50, 100, 250, 500];

/** The map shows single images, so groups and replicates would change nothing there. */
const useIsOnMap = () => !!useMatch("/compare/map");

export function Grouping({ volumeIds }: { volumeIds: number[] }) {
  const { grouping, set } = useAddress();
  const query = useQuery(groupingsQuery(volumeIds));
  const [edited, edit] = useState<string>();
  if (useIsOnMap()) return null;
  const { by = BY_VOLUME, band } = grouping;
  const columns = query.data?.columns ?? [];
  const column = columns.find(({ key }) => key === by);
  const groupings = can("admin") && !query.isPlaceholderData ? query.data : undefined;
  const groupBy = (key: string) => set({ by: key === BY_VOLUME ? "" : key, band: "" });

  const options = columns.map(({ key, title }): [string, string] => [key, title]);
  if (!column) options.unshift([by, by === BY_VOLUME ? "Volume" : by]);
  if (groupings && !attributeNamed(columns, SITE)) options.splice(1, 0, [NEW_SITES, "Site…"]);
  const editable = column?.is_attribute ? attributeName(column) : SITE;
  return (
    <>
      <Select
        label="Group by"
        value={by}
        options={options}
        onChange={(key) => (key === NEW_SITES ? edit(SITE) : groupBy(key))}
      />
      {column?.is_numeric && (
        <Field
          label="in bands of"
          unit={column.unit}
          type="number"
          step="any"
          min={1e-6}
          max={1e9}
          placeholder="none"
          value={band ?? column.band}
          onCommit={(width) => set({ band: width })}
        />
      )}
      {groupings && (
        <button type="button" onClick={() => edit(editable)}>
          <span className={ui.clipped}>Set each volume’s {editable.toLowerCase()}</span>
        </button>
      )}
      {groupings && edited !== undefined && (
        <VolumeValues
          {...{ groupings, volumeIds }}
          firstName={edited}
          onSaved={(key) => groupBy(key ?? BY_VOLUME)}
          onClose={() => edit(undefined)}
        />
      )}
    </>
  );
}

export function UnitChoice() {
  const { grouping, set } = useAddress();
  if (useIsOnMap()) return null;
  const lengths = [...new Set([...SEGMENTS_M, ...[grouping.segment_m ?? []].flat()])];
  return (
    <Select
      label="Replicates"
      value={grouping.segment_m ?? ""}
      options={[
        ["", "transects"],
        ...lengths.map((metres): [number, string] => [metres, `${metres} m segments`]),
      ]}
      onChange={(segment_m) => set({ segment_m })}
    />
  );
}
