import { ui } from "./styles";

/** What the server has to say about something that it did. */
export function Notes({ notes, error }: { notes: string[]; error?: Error | null }) {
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
