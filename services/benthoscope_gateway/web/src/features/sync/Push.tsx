import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { api, body, type Schemas } from "../../lib/api/client";
import { isActive, queryClient } from "../../lib/api/queries";
import { saved } from "../../lib/outbox";
import { counted, number } from "../../lib/ui/format";
import { Notes } from "../../lib/ui/Notes";
import { ui } from "../../lib/ui/styles";
import { TaskProgress } from "../tasks/TaskProgress";
import { ConnectionFields, connectionIn } from "./ConnectionFields";
import styles from "./Push.module.css";

type Choices = Record<string, number | null>;
type Props = { volume: Schemas["Volume"]; surveys: Schemas["CoverSurvey"][] };
const LEAVE_OUT = "out";

/** Sends nothing until the plan has been shown, and every label has its counterpart. */
export function Push({ volume, surveys }: Props) {
  const params = { path: { volume_id: volume.id } };
  const form = useRef<HTMLFormElement>(null);
  const [choices, setChoices] = useState<Choices>({});
  const [shown, setShown] = useState<Schemas["Plan"]>();
  function request(labels: Choices): Schemas["Push"] {
    const fields = form.current as HTMLFormElement;
    const data = new FormData(fields);
    const [everything, survey_id] = [data.has("everything"), Number(data.get("survey")) || null];
    return { connection: connectionIn(fields), labels, everything, survey_id };
  }
  const plan = useMutation({
    async mutationFn(labels: Choices) {
      await saved();
      const push = request(labels);
      return body(api.POST("/api/v1/volumes/{volume_id}/push/plan", { params, body: push }));
    },
    onSuccess: (planned) => setShown(planned),
    onError: () => setShown(undefined),
  });
  const push = useMutation({
    mutationFn: () =>
      body(api.POST("/api/v1/volumes/{volume_id}/push", { params, body: request(choices) })),
    async onSuccess() {
      await queryClient.invalidateQueries({ queryKey: ["volumes"] });
      setShown(undefined);
    },
  });
  function choose(labels: Choices) {
    setChoices(labels);
    plan.mutate(labels);
  }
  const task = volume.task?.phase === "push" ? volume.task : undefined;
  const busy = plan.isPending || push.isPending || isActive(volume.task);
  const due = shown ? shown.new + shown.relabelled + shown.moved : 0;
  const duePoints = shown ? shown.new_points + shown.labelled_points : 0;
  const moved = shown?.moved ? `, ${number(shown.moved)} to be moved` : "";
  // With nothing to send, a push still records the label choices, and which annotation is which.
  const toSend = [due && counted(due, "annotation"), duePoints && counted(duePoints, "point")]
    .filter(Boolean)
    .join(" and ");
  const action = toSend ? `Send ${toSend}` : "Record what is there already";
  const isMapped = shown?.labels.every(({ remote, left_out }) => remote || left_out);
  return (
    <details className={ui.card} open={!!volume.remote}>
      <summary>Push to BIIGLE or SQUIDLE+</summary>
      <div className={ui.stack}>
        <form
          ref={form}
          className={ui.stack}
          onChange={() => setShown(undefined)}
          onSubmit={(event) => {
            event.preventDefault();
            choose({});
          }}
        >
          <ConnectionFields earlier={volume.remote} />
          {surveys.length > 0 && (
            <label>
              Sample points for SQUIDLE+{" "}
              <select name="survey">
                <option value="">Only labels on the points that it has</option>
                {surveys.map(({ id, name }) => (
                  <option key={id} value={id}>
                    Also add the points of “{name}”
                  </option>
                ))}
              </select>
            </label>
          )}
          <div className={ui.row}>
            <label className={ui.spacer}>
              <input type="checkbox" name="everything" /> Also what no person has accepted here,
              such as imports
            </label>
            <button type="submit" disabled={busy}>
              Show what would be sent
            </button>
          </div>
        </form>
        <Notes notes={shown?.notes} error={plan.error ?? push.error} />
        {shown && (
          <>
            <Mapping
              plan={shown}
              disabled={busy}
              onChoose={(name, id) => choose({ ...choices, [name]: id })}
            />
            <div className={ui.row}>
              <p className={ui.spacer}>
                To {shown.target}
                {isMapped &&
                  `: ${number(shown.new)} new, ${number(shown.relabelled)} gain a label${moved}, ${number(shown.already_there)} there already`}
                {isMapped &&
                  duePoints > 0 &&
                  `. Sample points: ${number(shown.new_points)} new, ${number(shown.labelled_points)} gain a label`}
              </p>
              <button
                type="button"
                className={ui.primary}
                disabled={busy || !isMapped || !(toSend || shown.already_there)}
                onClick={() => push.mutate()}
              >
                {isMapped ? action : "Choose the labels first"}
              </button>
            </div>
          </>
        )}
        {task && !shown && <TaskProgress task={task} />}
        {task && !shown && <Notes notes={task.notes} />}
      </div>
    </details>
  );
}

type MappingProps = {
  plan: Schemas["Plan"];
  disabled: boolean;
  onChoose: (name: string, id: number | null) => void;
};

function Mapping({ plan, disabled, onChoose }: MappingProps) {
  return (
    <table className={styles.mapping}>
      <tbody>
        {plan.labels.map(({ name, count, remote, left_out }) => (
          <tr key={name}>
            <th scope="row">{name || "No label"}</th>
            <td>{number(count)}</td>
            <td>
              <select
                aria-label={`Their label for ${name || "no label"}`}
                disabled={disabled}
                value={left_out ? LEAVE_OUT : (remote?.id ?? "")}
                onChange={({ target }) => onChoose(name, Number(target.value) || null)}
              >
                <option value="" disabled>
                  Choose their label…
                </option>
                <option value={LEAVE_OUT}>Leave these out</option>
                {plan.remote_labels.map(({ id, path }) => (
                  <option key={id} value={id}>
                    {path}
                  </option>
                ))}
              </select>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
