import { useMutation, useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "react-router";
import { api, body, type Schemas } from "../api/client";
import { volumesQuery } from "../api/queries";
import { Archive } from "../exchange/Archive";
import { Pull } from "../exchange/Pull";
import { counted, date } from "../ui/format";
import { Pending } from "../ui/states";
import { DropZone } from "./DropZone";
import { FolderPicker } from "./FolderPicker";
import { FrameInterval, useFrameInterval } from "./FrameInterval";
import { Models } from "./Models";
import { TopBar } from "./TopBar";
import { type Dropped, upload } from "./uploads";

export function VolumesPage() {
  const navigate = useNavigate();
  const query = useQuery(volumesQuery);
  const create = useMutation({
    mutationFn: ({ volume }: { volume: Schemas["NewVolume"]; dropped?: Dropped }) =>
      body(api.POST("/api/v1/volumes", { body: { ...volume, name: volume.name.slice(-200) } })),
    onSuccess({ id }, { dropped }) {
      if (dropped) void upload(id, dropped);
      navigate(`/volumes/${id}`);
    },
  });
  function onDrop(dropped: Dropped) {
    const name = dropped.folder ?? `Images of ${date(new Date().toISOString())}`;
    create.mutate({ volume: { name }, dropped });
  }
  function onPick(folder: string) {
    // With its parent's name, since so many folders are called "images".
    const name = folder.split(/[\\/]/).slice(-2).join("/");
    create.mutate({ volume: { name, folder, frame_interval_s: useFrameInterval.getState() } });
  }
  return (
    <>
      <TopBar />
      <main className="page">
        <h1>Volumes</h1>
        <p className="muted">
          A volume holds the images of one survey. Benthoscope proposes what stands out in them, you
          pick the animals, and it learns to find the rest.
        </p>
        <div className="columns">
          <DropZone title="Drop a folder of images here" onDrop={onDrop} />
          <FolderPicker
            title="Or read a folder in place, without copying it"
            action="Use this folder"
            onPick={onPick}
            busy={create.isPending}
          />
        </div>
        <FrameInterval />
        <Pull />
        {!query.data && <Pending query={query} what="the volumes" />}
        {query.data?.length === 0 && <p className="muted">There are no volumes yet.</p>}
        <ul className="cards">
          {query.data?.toReversed().map((volume) => (
            <li key={volume.id}>
              <Link to={`/volumes/${volume.id}`}>
                <strong className="clipped spacer">{volume.name}</strong>
                <span>{counted(volume.image_count, "image")}</span>
                <span className="muted">{date(volume.created_at)}</span>
              </Link>
            </li>
          ))}
        </ul>
        <Models />
        <Archive />
      </main>
    </>
  );
}
