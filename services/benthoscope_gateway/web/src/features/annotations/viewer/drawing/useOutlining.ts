/** Asks the segmenter for one animal's outline, and asks again after each further click. */

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas } from "../../../../lib/api/client";
import { useWorkspace } from "../../../../lib/api/workspace";
import { notify } from "../../../../lib/ui/notices";
import { useCurrentLabel } from "../../../labels/labels";
import type { Frame } from "../../editor";
import {
  boundsOf,
  circleOf,
  cornerAt,
  cornersOf,
  distance,
  midway,
  type Point,
} from "../../geometry";
import type { Region } from "../../regions";
import { onImage } from "./reshaping";
import { agreedRadius, isSized } from "./sizes";

type Prompt = Schemas["OutlinePrompt"];
export type Outlining = ReturnType<typeof useOutlining>;

const MAX_CLICKS = 32;
const SIZE_SAMPLE = 50;
// In radii from an outline's middle. What lies farther out is another animal, and no part of this one.
const REACH = 2;

/** Returns some of the volume's annotations with the current label, for their sizes. */
function useLikeAnimals(enabled: boolean): Schemas["Region"][] {
  const { volumeId: volume_id } = useWorkspace();
  const label_id = useCurrentLabel(({ id }) => id);
  const query = { status: "accepted", label_id, limit: SIZE_SAMPLE } as const;
  const { data } = useQuery({
    queryKey: ["like animals", volume_id, label_id],
    queryFn: () =>
      body(
        api.GET("/api/v1/volumes/{volume_id}/regions", { params: { path: { volume_id }, query } }),
      ),
    enabled: enabled && label_id !== null,
  });
  return data?.items ?? [];
}

function promptFor(region: Region, usual: number | undefined): Prompt {
  const { x, y, r, geometry } = region;
  if (geometry.shape === "point") return { clicks: [{ x, y, inside: true }], radius: usual };
  if (geometry.shape === "circle") return { clicks: [{ x, y, inside: true }], radius: r };
  const corners = cornersOf(geometry);
  if (geometry.shape !== "line") return { box: boundsOf(corners) };
  const middle = (corners.length - 1) >> 1;
  const onLine = midway(cornerAt(geometry, middle), cornerAt(geometry, middle + 1));
  return { clicks: [{ ...onLine, inside: true }], radius: r };
}

/**
 * `annotations` are the image's. A new `subject` drops the outline that is under way. `makeWay` is
 * called when she turns to another animal, and returns whether a new outline may begin.
 */
export function useOutlining(
  frame: Frame,
  annotations: Region[],
  isOn: boolean,
  subject: string,
  makeWay: () => boolean,
) {
  const { image_id } = frame;
  const [state, setState] = useState({ subject, prompts: [] as Prompt[] });
  if (state.subject !== subject) setState({ subject, prompts: [] });
  const prompts = isOn ? state.prompts : [];
  const prompt = prompts.at(-1);
  const setPrompts = (next: Prompt[]) => setState({ subject, prompts: next });
  const labelId = useCurrentLabel(({ id }) => id);
  const likeAnimals = useLikeAnimals(isOn);

  const segmenter = useQuery({
    queryKey: ["segmenter"],
    queryFn: () => body(api.POST("/api/v1/segmenter/prepare")).then(() => true),
    enabled: isOn,
    retry: false,
    refetchOnWindowFocus: false,
  });
  const outline = useQuery({
    queryKey: ["outline", image_id, prompt],
    queryFn: ({ signal }) => {
      const params = { path: { image_id } };
      return body(
        api.POST("/api/v1/images/{image_id}/outline", { params, body: prompt ?? {}, signal }),
      );
    },
    enabled: !!prompt,
    // The outline stays in view while a further click is worked in.
    placeholderData: (earlier) => (prompts.length > 1 ? earlier : undefined),
    staleTime: "static",
    gcTime: 60_000,
    retry: false,
  });
  const geometry = (prompt && outline.data?.geometry) || undefined;

  function usualFor(id: number | null | undefined): number | undefined {
    const alike = annotations.filter(({ label_ids }) =>
      id ? label_ids.includes(id) : !label_ids.length,
    );
    return agreedRadius(alike) ?? (id === labelId ? agreedRadius(likeAnimals) : undefined);
  }
  /** Until the first outline has come, any place may be on another animal. */
  function isElsewhere(point: Point): boolean {
    if (!geometry) return !!prompt && outline.isFetching;
    const circle = circleOf(geometry);
    return distance(point, circle) > REACH * circle.r;
  }
  function box(a: Point, b: Point) {
    if (geometry && isElsewhere(midway(a, b)) && !makeWay()) return;
    setPrompts([{ box: boundsOf([a, b]) }]);
  }
  function click(point: Point, inside: boolean) {
    if (distance(point, onImage(frame, point))) return notify("That is outside the image.");
    const isAnother = inside && isElsewhere(point);
    if (isAnother && !makeWay()) return;
    // Where nothing was found, she is more likely to try the next animal than to insist.
    const isUnderWay = prompt && (geometry || outline.isFetching || !inside || prompts.length > 1);
    if (isUnderWay && !isAnother) {
      const clicks = [...(prompt.clicks ?? []), { ...point, inside }];
      if (clicks.length <= MAX_CLICKS) return setPrompts([...prompts, { ...prompt, clicks }]);
      return notify(
        `An outline takes at most ${MAX_CLICKS} clicks. Keep it, and drag its corners.`,
      );
    }
    if (!inside) return notify("Click the animal first. Then you can remove parts of its outline.");
    const around = annotations.filter((each) => isSized(each) && distance(each, point) < each.r);
    const radius = around.length ? Math.min(...around.map(({ r }) => r)) : usualFor(labelId);
    setPrompts([{ clicks: [{ ...point, inside }], radius }]);
  }
  return {
    prompt,
    geometry,
    isPreparing: segmenter.isLoading,
    isWorking: !!prompt && outline.isFetching,
    error: prompt ? outline.error : segmenter.error,
    click,
    box,
    startFrom: (region: Region) => setPrompts([promptFor(region, usualFor(region.label_ids[0]))]),
    stepBack: () => setPrompts(prompts.slice(0, -1)),
    clear: () => setPrompts([]),
  };
}
