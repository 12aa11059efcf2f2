/** The one undo history of a user in a volume. All views and tabs share it, and it outlasts a reload. */

import { ApiError } from "../api/errors";
import { storageKey } from "../api/session";
import { notify } from "../ui/notices";
import { type Step, Steps } from "./steps";

export type { Step };

/** What a feature tells the history about one kind of step. Its data is plain JSON. */
export type UndoKind<Data = unknown> = {
  /** The name under which steps are stored. If their data changes its form, so must the name. */
  name: string;
  /** Posts the write that takes the step back, or sends it and resolves once it is stored. */
  revert(data: Data): void | Promise<void>;
};

const kinds = new Map<string, UndoKind>();
const afterUndo = new Map<string, () => void>();
let opened: Steps | undefined;
/** The requests of steps and undos that do not go through the outbox. */
const underWay = new Set<Promise<void>>();

function steps(): Steps {
  opened ??= new Steps(localStorage, storageKey("undo/"));
  return opened;
}

function track(request: Promise<void>): Promise<void> {
  underWay.add(request);
  return request.finally(() => underWay.delete(request));
}

/** Registers a kind of step. Call it at the top level of a module, so that old steps find it. */
export function defineUndo<Data>(kind: UndoKind<Data>): UndoKind<Data> {
  kinds.set(kind.name, kind);
  return kind;
}

export type Description = Omit<Step, "kind" | "data"> & {
  /** Restores what only this page knows. It does not outlast a reload. */
  onUndo?: () => void;
};

/** Notes something that she has just done, in one volume or across several. */
export function record<Data>(
  volumes: number | number[],
  kind: UndoKind<Data>,
  data: Data,
  { onUndo, ...description }: Description,
): void {
  const key = steps().push([volumes].flat(), { kind: kind.name, data, ...description });
  if (onUndo) afterUndo.set(key, onUndo);
}

/** Notes a step once its request has succeeded. Until then, no earlier step can be undone. */
export function recordOnceDone<Data>(
  request: Promise<void>,
  ...step: Parameters<typeof record<Data>>
): Promise<void> {
  return track(request.then(() => record(...step)));
}

const FINAL_STEPS = defineUndo<string>({
  name: "final",
  revert(message) {
    throw new Irrevocable(`${message} Another Z goes on to the step before.`);
  },
});

/**
 * Notes a change that cannot be taken back, so that Z says so and spares the step before it.
 * `what` follows "Z cannot take back", and `instead` is a sentence on what she can do.
 */
export function recordFinal(volumeId: number | undefined, what: string, instead: string): void {
  if (volumeId) record(volumeId, FINAL_STEPS, `Z cannot take back ${what}. ${instead}`, { what });
}

/** The volume in which she last did something. A change made outside any volume is noted there. */
export const lastVolume = () => steps().lastVolume();

/**
 * Takes back the last step in the volume, or else in any, says so, and returns it. The message
 * names the step's image, unless that is `shownImageId`.
 */
export function undoLast(volumeId?: number, shownImageId?: number): Step | undefined {
  if (underWay.size) return void notify("Your last change is still being saved. Try again.");
  const last = steps().pop(volumeId);
  const kind = last && kinds.get(last.step.kind);
  if (!last || !kind) {
    // The steps before one that another version has stored may depend on it.
    steps().forget(volumeId);
    return void notify("There is nothing to undo.");
  }
  const { key, step } = last;
  function succeed() {
    afterUndo.get(key)?.();
    afterUndo.delete(key);
    const where = step.image && step.image.id !== shownImageId ? ` on ${step.image.filename}` : "";
    notify(`Took back ${step.what}${where}.`);
  }
  function fail(error: unknown) {
    const { message } = error as Error;
    if (error instanceof Irrevocable) return notify(message);
    steps().restore(key, step);
    notify(`Nothing was undone. ${message}`);
  }
  try {
    const sending = kind.revert(step.data);
    if (sending) void track(sending).then(succeed, fail);
    else succeed();
  } catch (error) {
    return void fail(error);
  }
  return step;
}

/** Ends the history after a deletion, since its steps may name what is gone. */
export const forgetSteps = (volumeId: number) => steps().forget(volumeId);

/** Says why a step cannot be taken back. The step then leaves the history. */
class Irrevocable extends Error {}

/** Says that a step cannot be taken back any more, since others have worked on its subject. */
export class Overtaken extends Irrevocable {
  constructor(subject: string) {
    super(`Someone has changed ${subject} since, so the undo left that as it is.`);
  }
}

/** Tells her that the server has passed over an undo, which she was shown as done. */
export const sayOvertaken = (subject: string) => notify(new Overtaken(subject).message);

/**
 * Resolves to "overtaken" if the server has found something else than the request expected. For the
 * outbox such a write is then done, since sending it again could not help.
 */
export function orOvertaken<T>(request: Promise<T>): Promise<T | "overtaken"> {
  return request.catch((error) => {
    if (error instanceof ApiError && error.code === "overtaken") return "overtaken" as const;
    throw error;
  });
}
