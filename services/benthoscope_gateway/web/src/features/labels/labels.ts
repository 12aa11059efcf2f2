/** The current label, which the next accept gets. It outlasts a reload of the tab. */

import { useLayoutEffect } from "react";
import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import { focusSurface } from "../../lib/ui/keys";

type Current = {
  /** Null stands for the predicted label, if any. */
  id: number | null;
  /** The view in which it was picked, and that view's volume. */
  view?: string;
  volume?: string;
  /** What she had picked before she entered a view that starts without a label. */
  setAside?: Omit<Current, "setAside">;
};

export const useCurrentLabel = create<Current>()(
  persist((): Current => ({ id: null }), {
    name: "benthoscope/current-label",
    storage: createJSONStorage(() => sessionStorage),
  }),
);

const openView = () => location.hash.split("?")[0];

export function makeCurrent(id: number | null): void {
  useCurrentLabel.setState({ id, view: openView() });
}

/**
 * Sets aside a label that was picked in another view, or it would silently overrule the
 * predictions. It comes back when she leaves.
 */
export function useFreshStart(isWanted = true): void {
  useLayoutEffect(() => {
    focusSurface();
    if (!isWanted) return;
    const { id, view, volume } = useCurrentLabel.getState();
    if (view !== openView()) {
      useCurrentLabel.setState({ setAside: id === null ? undefined : { id, view, volume } });
      makeCurrent(null);
    }
    return () => {
      useCurrentLabel.setState(({ setAside }) => ({ ...setAside, setAside: undefined }));
    };
  }, [isWanted]);
}
