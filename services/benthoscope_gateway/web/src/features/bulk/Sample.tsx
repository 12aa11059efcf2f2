import { useState } from "react";
import { api, body } from "../../lib/api/client";
import { useWorkspace } from "../../lib/api/workspace";
import { counted, number } from "../../lib/ui/format";
import { Placeholder } from "../../lib/ui/states";
import { ui } from "../../lib/ui/styles";
import { load, regionOf } from "../annotations/regions";
import { LabelPanel } from "../labels/LabelPanel";
import { useFreshStart } from "../labels/labels";
import { useTree } from "../labels/queries";
import { Grid } from "../review/grid/Grid";
import { usePageSize } from "../review/grid/pageSize";
import { reviewing } from "../review/reviewing";
import { asOpen } from "../review/secondLooks";
import type { Page, Source } from "../review/sources";
import { Accept, Close } from "./actions";
import { boundOf, type Check, inCheck, rereadBulk, share } from "./queries";

function sampleSource(check: Check, limit: number, onShow: (page?: Page) => void): Source {
  async function fetch(): Promise<Page> {
    const { refs, is_second_look } = await load(() =>
      body(
        api.POST("/api/v1/bulk-checks/{check_id}/page", {
          params: { path: inCheck(check) },
          body: { limit },
        }),
      ).then((page) => ({ ...page, items: page.items.map(asOpen) })),
    );
    // The outcome that follows the last page must rest on all of her answers.
    if (!refs.length) await rereadBulk();
    const secondLookIds = is_second_look ? refs.map((ref) => regionOf(ref).id) : [];
    // It is the detector's label that she checks, so a classifier's is not suggested.
    return { refs, suggestions: new Map(), secondLookIds, more: refs.length > 0 };
  }
  return { fetch, goesOn: (last) => last.more, learns: true, onShow };
}

/** The pages of an open check, and then what it allows. */
export function Sample({ check }: { check: Check }) {
  const { volumeId } = useWorkspace();
  // At a coarser level, her accept would not confirm the predicted label.
  const tree = useTree();
  const { pageSize, sizeChoice } = usePageSize(false);
  const [page, setPage] = useState<Page | null>();
  const hasEnded = page === null;
  useFreshStart();
  const heading = page?.secondLookIds?.length
    ? "A second look at those that you rejected: click any that is an animal after all"
    : "A random sample: press X on each that is wrong or marked already, then A to accept the rest";
  return (
    <main className={ui.workbench}>
      <header>
        <h1 className={ui.clipped}>{hasEnded ? "The sample is done" : heading}</h1>
        {sizeChoice}
      </header>
      <Grid
        source={sampleSource(check, pageSize, (shown) => setPage(shown ?? null))}
        mode={(actions) => reviewing(actions, true)}
        tree={tree}
        quiet={false}
        pageSize={pageSize}
        panel={() => (
          <>
            <LabelPanel volumeId={volumeId} defaultName="As predicted" />
            <Standing check={check} hasEnded={hasEnded} />
          </>
        )}
        end={<Result check={check} />}
      />
    </main>
  );
}

function Standing({ check, hasEnded }: { check: Check; hasEnded: boolean }) {
  return (
    <section className={ui.stack} aria-label="The check">
      <h2>The check</h2>
      <dl>
        <dt>Answered</dt>
        <dd>{number(check.sampled)}</dd>
        <dt>Wrong</dt>
        <dd>{number(check.wrong)}</dd>
        <dt>Could be accepted</dt>
        <dd>{number(check.count)}</dd>
      </dl>
      {!hasEnded && (
        <>
          <p className={ui.muted}>
            It goes on for as long as more may pass, which takes a few pages to begin.
          </p>
          {check.count > 0 && <Accept check={check} label="Stop, and accept these" />}
          <Close check={check} label="End without accepting" />
        </>
      )}
    </section>
  );
}

function Result({ check }: { check: Check }) {
  if (!check.count) {
    return (
      <Placeholder title="Nothing can be accepted in bulk">
        <p>
          With {number(check.wrong)} of {number(check.sampled)} wrong, the sample does not show that{" "}
          {share(check.precision)} are right. Your answers on it stay.
        </p>
        <Close check={check} label="End the check" primary />
      </Placeholder>
    );
  }
  return (
    <Placeholder title={`${counted(check.count, "animal")} can be accepted unseen`}>
      <p>{boundOf(check)} They will be marked as the model’s, and you can take them back.</p>
      <Accept check={check} label="Accept them" primary />
      <Close check={check} label="End without accepting" />
    </Placeholder>
  );
}
