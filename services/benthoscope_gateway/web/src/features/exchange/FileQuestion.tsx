import type { Schemas } from "../../lib/api/client";
import { cx, ui } from "../../lib/ui/styles";

type Props = {
  filename: string;
  question: Schemas["Question"];
  onAnswer: (answer: string) => void;
};

/** Asks what a file means. The answer is QUESTION=CHOICE. */
export function FileQuestion({ filename, question, onAnswer }: Props) {
  return (
    <fieldset className={cx(ui.card, ui.stack)}>
      <legend>A question about {filename}</legend>
      <p role="alert">{question.text} Nothing has been stored yet.</p>
      {Object.entries(question.choices).map(([choice, meaning]) => (
        <p key={choice}>
          <button type="button" onClick={() => onAnswer(`${question.name}=${choice}`)}>
            {meaning.charAt(0).toUpperCase() + meaning.slice(1)}
          </button>
        </p>
      ))}
    </fieldset>
  );
}
