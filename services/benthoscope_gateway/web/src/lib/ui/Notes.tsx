import { ui } from "./styles";

/** Shows the server's notes on something that it did, or its error. */
export function Notes({ notes = [], error }: { notes?: string[]; error?: Error | null }) {
  if (error) {
    return (
      <p className={ui.warning} role="alert">
        ⚠ {error.message}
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
