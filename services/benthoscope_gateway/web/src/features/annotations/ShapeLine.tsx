import type { SVGAttributes } from "react";
import { cornerAt, distance, type Geometry, midway } from "./geometry";

type Props = SVGAttributes<SVGElement> & {
  geometry: Geometry;
  /** In the image's pixels. A point has no size, so it is drawn as a dot of this radius. */
  dotRadius: number;
};

/** One SVG element that follows a shape of any kind. */
export function ShapeLine({ geometry, dotRadius, ...attributes }: Props) {
  const { shape, points } = geometry;
  const corner = (index: number) => cornerAt(geometry, index);
  if (shape === "circle" || shape === "point") {
    return <circle cx={points[0]} cy={points[1]} r={points[2] ?? dotRadius} {...attributes} />;
  }
  if (shape === "ellipse") {
    const { x, y } = midway(corner(0), corner(2));
    const degrees = (Math.atan2(corner(0).y - y, corner(0).x - x) * 180) / Math.PI;
    const [rx, ry] = [0, 1].map((axis) => distance(corner(axis), corner(axis + 2)) / 2);
    const transform = `rotate(${degrees} ${x} ${y})`;
    return <ellipse cx={x} cy={y} {...{ rx, ry, transform }} {...attributes} />;
  }
  const Element = shape === "line" ? "polyline" : "polygon";
  return <Element points={points.join(" ")} {...attributes} />;
}
