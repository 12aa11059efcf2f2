/** A ref for a dialog's content. A dialog opens after that is mounted, and moves the focus itself. */
export const focusOnceOpen = (element: HTMLElement | null) =>
  void setTimeout(() => element?.focus());
