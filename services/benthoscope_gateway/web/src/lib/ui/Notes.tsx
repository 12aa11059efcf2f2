import { cx, ui } from "./styles";

const BETWEEN_PROBLEMS = " • ";

/** Shows the server's notes on something that it did, or its error, with a line for each problem. */
export function Notes({ notes = [], error }: { notes?: string[]; error?: Error | null }) {
  if (error) {
    const [first, ...others] = error.message.split(BETWEEN_PROBLEMS);
    return others.length ? (
      <div className={cx(ui.warning, ui.stack)} role="alert">
        {[first, ...others].map((problem) => (
          <p key={problem}>⚠ {problem}</p>
        ))}
      </div>
    ) : (
      <p className={ui.warning} role="alert">
        ⚠ {first}
      </p>
    );
  }
  return notes.length ? (
    <ul className={ui.card} role="status">
      {notes.map((note) => (
        <li key={note}>{note}</li>
      ))}
    </ul>
  ) : null;
}
