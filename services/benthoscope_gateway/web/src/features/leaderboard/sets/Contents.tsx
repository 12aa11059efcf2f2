import type { Schemas } from "../../../lib/api/client";
import { counted, number } from "../../../lib/ui/format";

const MOST_NAMED = 8;

type Props = Pick<Schemas["TestSet"], "images" | "animals" | "labels">;

/** Such as "120 animals in 30 images: 80 crab, 40 sea star". */
export function Contents({ images, animals, labels }: Props) {
  const named = labels
    .slice(0, labels.length > MOST_NAMED + 1 ? MOST_NAMED : undefined)
    .map((each) => `${number(each.animals)} ${each.label_id ? each.name : "without a label"}`);
  const more = labels.length - named.length;
  return (
    <p>
      <strong>
        {counted(animals, "animal")} in {counted(images, "image")}:
      </strong>{" "}
      {named.join(", ")}
      {more > 0 && `, and animals of ${number(more)} rarer labels`}
    </p>
  );
}
