import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Navigate, useLocation, useParams } from "react-router";
import { imageQuery, imagesQuery } from "../../../lib/api/queries";
import { Pending, Placeholder } from "../../../lib/ui/states";
import type { Tree } from "../../labels/tree";
import { imagePointsQuery } from "../queries";
import { useSurvey } from "../SurveyFrame";
import { WithLabels } from "../WithLabels";
import { PointsView } from "./PointsView";

export function FirstImage() {
  const query = useQuery(imagesQuery(useSurvey().volume_id));
  const { search } = useLocation();
  if (!query.data) return <Pending query={query} what="the images" />;
  const [first] = query.data.items;
  if (!first) return <Placeholder title="This volume has no images" />;
  return <Navigate to={`${first.id}${search}`} replace />;
}

/** One image with its sample points. */
export function PointsPage() {
  return <WithLabels>{(tree) => <Loaded tree={tree} />}</WithLabels>;
}

function Loaded({ tree }: { tree: Tree }) {
  const imageId = Number(useParams().imageId);
  const image = useQuery(imageQuery(imageId));
  const points = useQuery(imagePointsQuery(useSurvey().id, imageId, tree.level));
  // Until she has chosen, each image opens in the way that suits it.
  const [isWhole, setWhole] = useState<boolean>();
  if (!image.data) return <Pending query={image} what="the image" />;
  if (!points.data) return <Pending query={points} what="the points" />;
  return (
    <PointsView
      key={imageId}
      {...{ tree, isWhole, setWhole }}
      image={image.data}
      fetched={points.data}
    />
  );
}
