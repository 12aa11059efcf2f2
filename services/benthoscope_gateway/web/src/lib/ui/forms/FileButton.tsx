import { type ReactNode, useRef } from "react";

type Props = {
  accept?: string;
  disabled: boolean;
  onFile: (file: File) => void;
  /** Lets her choose several files, which then come here. */
  onSeveral?: (files: File[]) => void;
  children: ReactNode;
};

export function FileButton({ accept, disabled, onFile, onSeveral, children }: Props) {
  const chooser = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" disabled={disabled} onClick={() => chooser.current?.click()}>
        {children}
      </button>
      <input
        ref={chooser}
        type="file"
        accept={accept}
        multiple={!!onSeveral}
        hidden
        onChange={({ target }) => {
          const files = [...(target.files ?? [])];
          if (files.length > 1) onSeveral?.(files);
          else if (files[0]) onFile(files[0]);
          target.value = "";
        }}
      />
    </>
  );
}
