import type { Schemas } from "../../lib/api/client";
import { duration, number } from "../../lib/ui/format";

/** Shows how long a step will take, on the button that starts it. */
export function Cost({ of }: { of?: Schemas["Estimate"] }) {
  if (!of) return null;
  return (
    <small>
      about {duration(of.seconds)}
      {of.views !== null && `, ${number(of.views)} to review`}
    </small>
  );
}
