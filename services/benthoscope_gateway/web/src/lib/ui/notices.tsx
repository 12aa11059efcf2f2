/** One short message at a time, which goes away by itself. */

import { create } from "zustand";
import styles from "./notices.module.css";

const SHOWN_MS = 6000;
const useNotice = create(() => "");
let timer: number | undefined;

export function notify(message: string): void {
  useNotice.setState(message);
  clearTimeout(timer);
  timer = setTimeout(() => useNotice.setState(""), SHOWN_MS);
}

export function Notice() {
  const message = useNotice();
  return <div role="alert">{message && <p className={styles.notice}>{message}</p>}</div>;
}
