import { useMutation } from "@tanstack/react-query";
import { api, body } from "../../../lib/api/client";
import { saved } from "../../../lib/outbox";
import { ask } from "../../../lib/ui/dialogs/confirming";
import { notify } from "../../../lib/ui/notices";
import { editingLabels } from "../queries";

type Props = { id: number; name: string; text: string };

/** The button that deletes a label or a synonym, after saying what goes with it. */
export function DeleteLabel({ id, name, text }: Props) {
  const path = { label_id: id };
  const { mutate, isPending } = useMutation({
    async mutationFn() {
      await saved();
      const told = await body(api.GET("/api/v1/labels/{label_id}/deletion", { params: { path } }));
      if (told.obstacle) throw new Error(`${name} cannot be deleted. ${told.obstacle}.`);
      const agrees = await ask({
        title: `Delete ${name}?`,
        text: [...told.consequences, "This cannot be undone."].join(". "),
        action: "Delete",
      });
      if (!agrees) return;
      await editingLabels(
        (query) => body(api.DELETE("/api/v1/labels/{label_id}", { params: { path, query } })),
        told.annotations,
      );
      notify(`${name} has been deleted.`);
    },
  });
  return (
    <button
      type="button"
      aria-label={`Delete ${name}`}
      disabled={isPending}
      onClick={() => mutate()}
    >
      {text}
    </button>
  );
}
