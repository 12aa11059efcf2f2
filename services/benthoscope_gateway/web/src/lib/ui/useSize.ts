import { type RefCallback, useCallback, useState } from "react";

export type Size = { width: number; height: number };

/** Returns a ref for an element, and that element's size once it is laid out. */
export function useSize(): [RefCallback<Element>, Size | undefined] {
  const [size, setSize] = useState<Size>();
  const ref = useCallback((element: Element | null) => {
    if (!element) return;
    const measure = () => {
      const { clientWidth: width, clientHeight: height } = element;
      setSize((old) => (old?.width === width && old.height === height ? old : { width, height }));
    };
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, size];
}
