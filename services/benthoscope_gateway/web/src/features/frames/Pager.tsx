type Props = {
  /** Those that led to this page. */
  cursors: string[];
  setCursors: (cursors: string[]) => void;
  next: string | null;
  isLoading: boolean;
};

/** The buttons that turn the pages of a long list. */
export function Pager({ cursors, setCursors, next, isLoading }: Props) {
  return (
    <>
      <button
        type="button"
        disabled={!cursors.length}
        onClick={() => setCursors(cursors.slice(0, -1))}
      >
        Previous
      </button>
      <button
        type="button"
        disabled={!next || isLoading}
        onClick={() => next && setCursors([...cursors, next])}
      >
        Next
      </button>
    </>
  );
}
