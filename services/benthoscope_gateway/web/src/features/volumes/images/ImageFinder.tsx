import { useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { imagesQuery } from "../../../lib/api/queries";
import { TypeAhead } from "../../../lib/ui/forms/TypeAhead";
import { useShortcuts } from "../../../lib/ui/keys";
import { ui } from "../../../lib/ui/styles";

export function ImageFinder({
  volumeId,
  open,
}: {
  volumeId: number;
  open: (imageId: number) => void;
}) {
  const [typed, setTyped] = useState("");
  const input = useRef<HTMLInputElement>(null);
  const { data } = useQuery(imagesQuery(volumeId, typed.trim()));
  useShortcuts([{ keys: ["g"], run: () => input.current?.focus() }]);
  const choices = data?.items.map(({ id, filename }) => ({
    text: filename,
    choose: () => open(id),
  }));
  return (
    <div className={ui.row}>
      <kbd>G</kbd>
      <TypeAhead
        label="Go to image"
        typed={typed}
        onType={setTyped}
        choices={choices ?? []}
        inputRef={input}
      />
    </div>
  );
}
