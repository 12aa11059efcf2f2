import type { Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { DialogButton } from "../../../lib/ui/dialogs/DialogButton";
import { NameField } from "../../../lib/ui/forms/fields";
import { cx, ui } from "../../../lib/ui/styles";
import { createLabel } from "../queries";
import type { Label, Tree } from "../tree";
import { GroupingField, KindField, kindIn, LabelField, labelNamed, RankField } from "./fields";

type Props = { tree: Tree; selected?: Label; onAdded: (label: Label) => void };

/** The buttons that add a label or a group. */
export function AddLabel({ tree, selected, onAdded }: Props) {
  async function add(label: Schemas["NewLabel"]) {
    const known = tree.find(label.name);
    if (known) throw new Error(`There is a label of that name already: ${known.name}`);
    onAdded(await createLabel(label));
  }
  return (
    <>
      <DialogButton
        hotkey="A"
        text="Add a label"
        title="A new label"
        action="Add"
        send={async (field) =>
          add({
            name: field("name"),
            parent_id: labelNamed(tree, field("parent"))?.id,
            rank: field("rank").trim() || null,
            kind: kindIn(field("kind")),
          })
        }
      >
        <div className={cx(ui.stack, ui.fields)}>
          <NameField label="Name" />
          <LabelField label="Below" name="parent" tree={tree} value={selected?.name} />
          <RankField tree={tree} />
          <KindField unstated="as the label above it" />
        </div>
      </DialogButton>
      {can("admin") && (
        <DialogButton
          hotkey="G"
          text="Add a group"
          title="A new group"
          action="Add"
          send={(field) => add({ name: field("name"), grouping: field("grouping") })}
        >
          <p className={ui.muted}>
            A grouping is a second way to sort the same labels. Each label can be in one of its
            groups.
          </p>
          <div className={cx(ui.stack, ui.fields)}>
            <NameField label="Name" />
            <GroupingField tree={tree} />
          </div>
        </DialogButton>
      )}
    </>
  );
}
