import { type ReactNode, useRef } from "react";

type Props = {
  accept?: string;
  disabled: boolean;
  onFile: (file: File) => void;
  children: ReactNode;
};

export function FileButton({ accept, disabled, onFile, children }: Props) {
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
        hidden
        onChange={({ target }) => {
          if (target.files?.[0]) onFile(target.files[0]);
          target.value = "";
        }}
      />
    </>
  );
}
