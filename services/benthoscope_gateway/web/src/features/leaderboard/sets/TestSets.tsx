import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, body } from "../../../lib/api/client";
import { queryClient, readAnew } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { DialogButton } from "../../../lib/ui/dialogs/DialogButton";
import { counted, date } from "../../../lib/ui/format";
import type { Fields } from "../../../lib/ui/forms/Form";
import { NameField } from "../../../lib/ui/forms/fields";
import { cx, ui } from "../../../lib/ui/styles";
import { Contents } from "./Contents";
import { NewTestSet } from "./Freezing";
import { type TestSet, testSetQuery, testSetsQuery } from "./queries";
import styles from "./TestSets.module.css";

const SOURCES: Record<TestSet["source"], string> = {
  audit: "the audit",
  searched: "the fully searched images",
  chosen: "chosen images",
};

/** Lists the project's test sets, and makes, renames and deletes them. */
export function TestSets() {
  const { data: testSets } = useQuery(testSetsQuery);
  return (
    <>
      <div className={cx(ui.row, ui.heading)}>
        <h2 className={ui.spacer}>Test sets</h2>
        {can("admin") && <NewTestSet />}
      </div>
      {testSets?.length === 0 && (
        <p className={ui.muted}>
          To compare models fairly, an admin freezes some fully annotated images, such as an
          audit’s. No later model learns from them, and any model can be scored on them.
        </p>
      )}
      <ul className={ui.cards}>
        {testSets?.toReversed().map((testSet) => (
          <li className={cx(ui.card, ui.row)} key={testSet.id}>
            <div className={cx(ui.spacer, styles.words)}>
              <Link to={`/models/test-sets/${testSet.id}`} title="Open its leaderboard">
                <strong>{testSet.name}</strong>
              </Link>
              <Contents {...testSet} />
              <p className={ui.muted}>
                Frozen on {date(testSet.created_at)} from {SOURCES[testSet.source]} of{" "}
                {testSet.volume_name}. It keeps {counted(testSet.kept_out, "image")} out of
                training.
              </p>
            </div>
            <Link to={`/models/test-sets/${testSet.id}/images`}>Images and truth</Link>
            {can("admin") && <Changes testSet={testSet} />}
          </li>
        ))}
      </ul>
    </>
  );
}

function Changes({ testSet }: { testSet: TestSet }) {
  const params = { path: { test_set_id: testSet.id } };
  async function rename(field: Fields) {
    const change = { name: field("name") };
    await body(api.PATCH("/api/v1/test-sets/{test_set_id}", { params, body: change }));
    await readAnew(["test-sets"]);
  }
  async function remove() {
    await body(api.DELETE("/api/v1/test-sets/{test_set_id}", { params }));
    queryClient.removeQueries(testSetQuery(testSet.id));
    await readAnew(["test-sets"]);
  }
  return (
    <>
      <DialogButton text="Rename" title="Rename the test set" action="Save" send={rename}>
        <div className={ui.fields}>
          <NameField label="Name" value={testSet.name} />
        </div>
      </DialogButton>
      <DialogButton
        text="Delete"
        title={`Delete the test set “${testSet.name}”?`}
        action="Delete the test set"
        danger
        send={remove}
      >
        <p>
          Its frozen truth and its leaderboard are lost for good. Its images and their annotations
          stay, and later models learn from them again.
        </p>
      </DialogButton>
    </>
  );
}
