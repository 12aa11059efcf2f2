import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "react-router";
import { api, body } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { Notes } from "../../lib/ui/Notes";
import { cx, ui } from "../../lib/ui/styles";
import { ConnectionFields, connectionIn } from "./ConnectionFields";

export function Pull() {
  const navigate = useNavigate();
  const pull = useMutation({
    mutationFn: (form: HTMLFormElement) =>
      body(api.POST("/api/v1/pulls", { body: connectionIn(form) })),
    async onSuccess({ id }) {
      await queryClient.invalidateQueries({ queryKey: ["volumes"] });
      navigate(`/volumes/${id}`);
    },
  });
  return (
    <details className={ui.card}>
      <summary>Pull from BIIGLE or SQUIDLE+</summary>
      <form
        className={ui.stack}
        onSubmit={(event) => {
          event.preventDefault();
          pull.mutate(event.currentTarget);
        }}
      >
        <ConnectionFields pulling />
        <Notes error={pull.error} />
        <div className={ui.row}>
          <p className={cx(ui.muted, ui.spacer)}>
            Fetches images or videos, labels and annotations. Pull again to bring them up to date.
          </p>
          <button type="submit" className={ui.primary} disabled={pull.isPending}>
            Pull
          </button>
        </div>
      </form>
    </details>
  );
}
