"""Walks the OpenAPI document, and tries each route as a stranger, an outsider and every role."""

import io
import json
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import httpx

from benthoscope.api.bulk import NewBulkCheck
from benthoscope.api.client import Client
from benthoscope.api.cover import NewCoverSurvey
from benthoscope.api.jobs import ACTIVE_STATES, JobSettings, NewJob
from benthoscope.api.leaderboard import OutsideEntry
from benthoscope.api.test_sets import NewTestSet
from benthoscope.api.triage import NewTriage
from benthoscope.errors import ConflictError
from benthoscope.models import classifier_folder
from benthoscope.models.detector_folder import GRAPH, MANIFEST, pack
from benthoscope.models.embedders import Embedder
from support.accounts import PASSWORD, Person, founder, http_client
from support.scenes.spot_detector import lattice_detector
from support.scenes.videos import write_clip
from support.surveys import proposals, verdict

ROLES = ["viewer", "annotator", "admin"]
SECRET = "confidential"  # in the name of all that the project holds
_WITH_IDS = [
    f"{name}_id"
    for name in ("volume", "image", "job", "region", "task", "zone", "model", "classifier", "label")
] + ["triage_id", "audit_id", "check_id", "video_id", "survey_id", "test_set_id"]

# Each of these takes away what the routes before it need.
_LAST = [
    "delete_test_set",
    "delete_cover_survey",
    "delete_label",
    "delete_job",
    "delete_image",
    "delete_volume",
    "delete_project",
    "sign_out",
]


class Route(NamedTuple):
    needs: str | None
    body: object = None
    query: str = ""
    in_project: str | None = None  # the role that its path's project or task requires


def _routes(ids, volume_name):
    """What each needs is stated here afresh. A route that is missing fails the walk."""
    remote = {"system": "biigle", "url": "no address", "id": 1, "email": "a", "token": "t"}
    answer = {"key": "walk", "region_id": ids["region_id"], "decision": "unsure"}
    both = {"region_ids": [ids["region_id"], ids["other_region_id"]]}
    reading = """
        list_export_formats list_import_formats
        list_volumes get_volume list_skipped_files list_annotations get_tally list_zones list_images
        get_image get_neighbours download_image get_tile get_novelty_map list_jobs get_job
        list_job_detections list_model_detections
        get_forecast get_comparison get_task list_volume_regions list_image_regions get_region
        get_patch get_effort list_verdicts list_labels list_agents list_models get_model
        download_model export_annotations create_ticket list_levels export_labels list_track
        list_classifiers get_classifier download_classifier get_confusion get_naming
        list_disagreements list_image_labels get_image_labels list_triages get_triage
        get_triage_progress list_devices get_thumbnail list_volume_cards get_volume_card
        list_tracks get_path_map get_gallery list_examples list_regions_to_fit
        list_videos get_video get_video_piece get_video_views list_video_frames
    """
    return {name: Route("viewer") for name in reading.split()} | {
        "split_track": Route("annotator", {"region_ids": [ids["region_id"]]}),
        "join_tracks": Route("annotator", {"region_ids": 2 * [ids["region_id"]]}),
        "change_job": Route("annotator", {"aim": 0.8}),
        "list_job_regions": Route("viewer", query="stage=2"),
        "get_progress": Route("viewer", query="stage=2"),
        "get_patches": Route("viewer", {"region_ids": [ids["region_id"]]}),
        "suggest_radii": Route("viewer", {"region_ids": [ids["region_id"]]}),
        "get_suggestions": Route("viewer", {"region_ids": [ids["region_id"]]}),
        "split_label": Route("viewer", {"label_id": ids["label_id"]}),
        "prepare_split": Route("annotator", {"label_id": ids["label_id"]}),
        "train_classifier": Route("annotator", {}),
        "apply_classifier": Route("annotator", {"classifier_id": ids["classifier_id"]}),
        "add_image_label": Route("annotator"),
        "remove_image_label": Route("annotator"),
        "search_worms": Route("annotator", query="name=walk"),
        "add_taxon": Route("admin", {"aphia_id": 15}),
        "change_label": Route("admin", {}),
        "add_synonym": Route("admin", {"name": "a walk"}),
        "separate_synonym": Route("admin"),
        "import_labels": Route("admin", b"no tree"),
        "upload_classifier": Route("admin", b"no classifier"),
        "list_navigation_logs": Route("viewer"),
        "add_navigation_log": Route("admin", b"no log"),
        "preview_navigation_log": Route("admin", {}),
        "apply_navigation_log": Route("admin", {}),
        "remove_navigation_log": Route("admin"),
        "set_video_start": Route("admin", {"start": "2026-01-05T09:00:00"}),
        "get_segments": Route("viewer"),
        "download_segments": Route("viewer"),
        "set_segment_size": Route("annotator", {"length_m": 10}),
        "list_counts": Route("viewer"),
        "get_summary": Route("viewer"),
        "list_project_regions": Route("viewer", in_project="viewer"),
        "get_project_tally": Route("viewer", in_project="viewer"),
        "compare_groups": Route("viewer", in_project="viewer"),
        "get_map": Route("viewer", in_project="viewer"),
        "get_map_counts": Route("viewer", in_project="viewer"),
        "get_map_cover": Route("viewer", in_project="viewer"),
        "list_groupings": Route("viewer", in_project="viewer"),
        "set_volume_attribute": Route("admin", {"name": "site", "value": "a walk"}),
        "create_audit": Route("annotator", {}),
        "get_audit": Route("viewer"),
        "resize_audit": Route("annotator", {}),
        "list_audit_units": Route("viewer"),
        "mark_audit_unit": Route("annotator", {"marks": [], "revision": 0}),
        "change_audit_marks": Route("annotator", {}),
        "create_triage": Route("admin", {"subject": "proposals", "job_id": ids["job_id"]}),
        "discard_triage": Route("admin"),
        "lease_items": Route("annotator", {}),
        "leave_triage": Route("annotator"),
        "answer_items": Route("annotator", {"answers": []}),
        "rule_on_item": Route("admin", {"choice": 1}),
        "finish_triage": Route("admin"),
        "list_triage_items": Route("viewer"),
        "export_triage": Route("viewer"),
        "get_bulk_status": Route("viewer"),
        "start_bulk_check": Route("annotator", {}),
        "get_bulk_check": Route("viewer"),
        "next_sample_page": Route("annotator", {}),
        "close_bulk_check": Route("annotator"),
        "accept_in_bulk": Route("annotator"),
        "take_back_bulk": Route("annotator"),
        "preview_test_set": Route("admin", {"source": "audit"}),
        "create_test_set": Route("admin", {"source": "audit", "name": "walk"}),
        "list_test_sets": Route("viewer"),
        "get_test_set": Route("viewer"),
        "list_test_images": Route("viewer"),
        "export_test_set": Route("viewer"),
        "change_test_set": Route("admin", {"name": volume_name}),
        "delete_test_set": Route("admin"),
        "get_leaderboard": Route("viewer"),
        "score_model": Route("annotator", {"model_id": ids["model_id"]}, "wait=false"),
        "score_predictions": Route("admin", b"no table", "name=walk"),
        "list_mistakes": Route("viewer"),
        "delete_entry": Route("admin"),
        "list_cover_surveys": Route("viewer"),
        "list_cover_teachers": Route("viewer"),
        "create_cover_survey": Route("annotator", {"points_per_image": 1}),
        "get_cover_survey": Route("viewer"),
        "change_cover_survey": Route("annotator", {}),
        "delete_cover_survey": Route("admin"),
        "place_missing_points": Route("annotator"),
        "get_cover_progress": Route("viewer"),
        "get_cover": Route("viewer"),
        "list_image_cover": Route("viewer"),
        "download_cover": Route("viewer"),
        "describe_points": Route("annotator"),
        "embed_places": Route("annotator", {"places": [{"x": 10, "y": 10}]}),
        "list_sample_points": Route("viewer"),
        "list_image_points": Route("viewer"),
        "next_point_page": Route("annotator", {}),
        "get_point_patches": Route("viewer", {"point_ids": []}),
        "answer_points": Route("annotator", {"answers": []}),
        "get_substrate_map": Route("viewer"),
        "map_substrates": Route("annotator"),
        "get_substrates": Route("viewer"),
        "download_substrates": Route("viewer"),
        "download_report": Route("viewer"),
        "download_project_report": Route("viewer", in_project="viewer"),
        "get_report_details": Route("viewer", in_project="viewer"),
        "set_report_details": Route("annotator", {}, in_project="annotator"),
        "get_comparison_figures": Route("viewer", in_project="viewer"),
        "get_optics": Route("viewer"),
        "get_cameras": Route("viewer"),
        "set_camera": Route("annotator", {}),
        "get_frame": Route("viewer"),
        "list_lengths": Route("viewer"),
        "set_optics": Route("annotator", {}),
        "measure_frames": Route("annotator"),
        "change_frames": Route("annotator", {"image_ids": [ids["image_id"]]}),
        "set_lasers": Route("annotator", {"dots": None}),
        "reset_lasers": Route("annotator"),
        "set_length": Route("annotator", {"line": [1, 1, 9, 9]}),
        "delete_length": Route("annotator"),
        "next_page": Route("annotator", {"stage": 2}),
        "submit_verdicts": Route("annotator", {"verdicts": [answer]}),
        "create_label": Route("annotator", {"name": "walk"}),
        "create_agent": Route("annotator", {"name": "walk"}),
        "create_zone": Route("annotator", {"left": 0, "top": 0, "right": 0.01, "bottom": 0.01}),
        "get_scene": Route("viewer", query="start_s=0&end_s=1"),
        "take_video_frame": Route("annotator", {"seconds": 0}),
        "exclude_stretch": Route("annotator", {"start_s": 0, "end_s": 1}),
        "include_stretch": Route("annotator", query="start_s=0&end_s=1"),
        "delete_zone": Route("annotator"),
        "create_job": Route("annotator", {"volume_id": ids["volume_id"]}),
        "extend_job": Route("annotator", {}),
        "train_detector": Route("annotator"),
        "search_rest": Route("annotator"),
        "get_task_result": Route("viewer", in_project="annotator"),
        "list_tasks": Route("viewer"),
        "cancel_task": Route("viewer", in_project="annotator"),
        "retry_task": Route("viewer", in_project="annotator"),
        "create_volume": Route("admin", {"name": "walk"}),
        "delete_volume": Route("admin"),
        "add_folder": Route("admin", {"folder": ids["folder"]}),
        "relink": Route("admin", {"folder": ids["folder"]}),
        "plan_uploads": Route("admin", {"files": []}),
        "report_failed_upload": Route("admin", {"filename": "a.jpg", "reason": "walk"}),
        "forget_skipped_files": Route("admin", query="kind=unsent"),
        "upload_image": Route("admin", b"no image"),
        "get_folder": Route("admin"),
        "upload_model": Route("admin", b"no model"),
        "import_file": Route("admin", b"no table"),
        "pull": Route("admin", remote),
        "plan": Route("admin", {"connection": remote}),
        "push": Route("admin", {"connection": remote}),
        "download_archive": Route("admin"),
        "restore_archive": Route("admin", b"no archive"),
        "get_time_zone": Route("viewer"),
        "set_time_zone": Route("annotator", {"name": "UTC"}),
        "list_unstated_kinds": Route("viewer"),
        "get_scale_checks": Route("viewer"),
        "get_frame_rules": Route("viewer"),
        "list_overlaps": Route("viewer"),
        "set_frame_rules": Route("annotator", {}),
        "rule_on_lasers": Route("annotator", {"decision": "undo"}),
        "rule_on_overlap": Route(
            "annotator", {"other_id": ids["other_image_id"], "is_distinct": False}
        ),
        "list_imports": Route("viewer"),
        "give_up_import": Route("admin"),
        "answer_import": Route("annotator", {"searched": "none"}),
        "finish_review": Route("annotator"),
        "list_skipped_images": Route("viewer"),
        "state_kinds": Route("admin", {"kind": None, "label_ids": [ids["label_id"]]}),
        "add_member": Route("in-person", {"name": ids["user"], "role": "viewer"}, "", "admin"),
        "check_archive": Route("admin"),
        "list_duplicates": Route("viewer"),
        "merge_duplicates": Route("annotator", both),
        "keep_apart": Route("annotator", both),
        "undo_duplicates": Route("annotator", both),
        "change_volume": Route("admin", {"name": volume_name}),
        "preview_image_deletion": Route("admin"),
        "preview_job_deletion": Route("admin"),
        "preview_label_deletion": Route("admin"),
        "preview_project_deletion": Route("in-person", in_project="admin"),
        "delete_image": Route("admin"),
        "delete_job": Route("admin"),
        "delete_label": Route("admin"),
        "delete_project": Route("in-person", in_project="admin"),
        "star_region": Route("annotator"),
        "unstar_region": Route("annotator"),
        "describe_regions": Route(
            "annotator", {"changes": [{"region_id": ids["region_id"], "note": SECRET}]}
        ),
        "decide_on_outlines": Route("annotator", both | {"state": "automatic"}),
        "prepare_segmenter": Route("annotator"),
        "outline_animal": Route("annotator", {"box": [10, 10, 40, 40]}),
        "outline_all": Route("annotator"),
        "create_session": Route(None),
        "sign_in": Route("signed-in"),
        "list_projects": Route("signed-in"),
        "list_members": Route("signed-in", in_project="viewer"),
        "sign_out": Route("in-person"),
        "change_password": Route("in-person", {"current": PASSWORD, "new": PASSWORD}),
        "create_token": Route("in-person", {"name": "walk"}),
        "list_tokens": Route("in-person"),
        "revoke_token": Route("in-person"),
        "create_project": Route("in-person", {"name": "walk"}),
        "change_project": Route("in-person", {"name": volume_name}, in_project="admin"),
        "set_member": Route("in-person", {"name": ids["user"], "role": "viewer"}, "", "admin"),
        "remove_member": Route("in-person", in_project="admin"),
        "create_user": Route("operator", {"name": ids["user"], "password": PASSWORD}),
        "list_users": Route("operator"),
        "change_user": Route("operator", {}),
    }


def _provenance(volume_name):
    return dict.fromkeys(("benthoscope_version", "tensorflow_version"), "0") | {
        **dict.fromkeys(("images", "hard_negatives", "held_out", "steps", "seed"), 0),
        "created_at": "2026-01-01T00:00:00Z",
        "pretrained_weights": "none",
        "volume": volume_name,
        "authors": [],
        "accepted": {},
        "warm_started": False,
    }


def classifier_archive(volume_name):
    report = dict.fromkeys(("top_1", "top_3", "mean_recall", "calibration_error"), 1)
    manifest = {
        "describer": Embedder.REGIONS,
        "labels": [volume_name, "$x^$"],
        "level": None,
        "is_multiple": False,
        "report": report | {"examples": [1, 1], "recall": [1, 1], "confusion": [[1, 1, 1]]},
        "notes": [],
        "provenance": _provenance(volume_name),
    }
    files = dict.fromkeys(classifier_folder.FILES, b"")
    return pack(files | {classifier_folder.MANIFEST: json.dumps(manifest).encode()})


def model_archive(volume_name):
    provenance = _provenance(volume_name)
    manifest = {"detector": "rpn", "labels": [""], "scales": [1], "provenance": provenance}
    manifest |= {"max_radius_px": 50, "min_score": 0.5}
    return pack({GRAPH: b"", MANIFEST: json.dumps(manifest).encode()})


def _bulk_check(client, image_files):
    volume = client.create_volume(f"{SECRET} in bulk")
    client.upload_image(volume.id, *next(iter(image_files.items())))
    model, settings = client.upload_model(lattice_detector("")), JobSettings(embed=False)
    new = NewJob(volume_id=volume.id, start="model", model_id=model.id, settings=settings)
    job = client.create_job(new)
    client.wait(job.task.id)
    return client.start_bulk_check(job.id, NewBulkCheck(precision=0.8, confidence=0.8))


def _video(client):
    volume = client.create_volume(f"{SECRET} film")
    with tempfile.TemporaryDirectory() as folder:
        clip = write_clip(Path(folder, "a.mp4"), range(10))
        client.upload_image(volume.id, f"{SECRET}.mp4", clip.read_bytes(), frame_interval_s=1)
    return next(client.videos(volume.id))


def _furnish(operator, token, folder, image_files):
    """A project with one of everything. Returns the ids, and a member for each role."""
    project_id = operator.create_project(SECRET).id
    members = {role: Person(operator, project_id, role) for role in ROLES}
    admin, spare = members["admin"].http, Person(operator, project_id, "viewer")
    with Client(operator.url, token, project_id) as client:
        volume = client.create_volume(SECRET)
        for name, data in image_files.items():
            client.upload_image(volume.id, f"{SECRET}-{name}", data)
        job = client.create_job(NewJob(volume_id=volume.id))
        client.wait(job.task.id)
        region, other_region = proposals(client, job)[:2]
        client.act_as(SECRET)
        client.submit([verdict("accept", region, label_ids=[client.label(SECRET).id])])
        model = client.upload_model(model_archive(SECRET))
        classifier = client.upload_classifier(classifier_archive(SECRET))
        label = client.label(SECRET)
        new = NewTriage(subject="proposals", job_id=job.id, label_ids=[label.id], limit=3)
        triage = client.create_triage(volume.id, new)
        item = client.lease(triage.id).items[0]
        client.finish_triage(triage.id)
        table = f"filename,x,y,r\n{region.filename},9,9,5\n"
        imported = client.import_file(volume.id, SECRET, table.encode())
        other_image = next(i for i in client.images(volume.id) if i.id != region.image_id)
        audit = client.create_audit(volume.id)
        unit = next(client.audit_units(audit.id))
        check = _bulk_check(client, image_files)
        video = _video(client)
        survey = client.create_cover_survey(
            volume.id, NewCoverSurvey(name=SECRET, points_per_image=1)
        )
        frozen = NewTestSet(name=SECRET, source="chosen", image_ids=[region.image_id])
        test_set = client.create_test_set(volume.id, frozen)
        entered = client.score_predictions(test_set.id, OutsideEntry(name=SECRET), table.encode())
        log = client.add_navigation_log(volume.id, SECRET, b"time,depth\n2026-01-05 09:00,7\n")
    zone = {"left": 0, "top": 0, "right": 0.01, "bottom": 0.01}
    ids = {
        "project_id": project_id,
        "volume_id": volume.id,
        "job_id": job.id,
        "task_id": job.task.id,
        "image_id": region.image_id,
        "other_image_id": other_image.id,
        "region_id": region.id,
        "other_region_id": other_region.id,
        "model_id": model.id,
        "classifier_id": classifier.id,
        "label_id": label.id,
        "triage_id": triage.id,
        "item_id": item.id,
        "audit_id": audit.id,
        "check_id": check.id,
        "video_id": video.id,
        "survey_id": survey.id,
        "test_set_id": test_set.id,
        "entry_id": entered.entry_id,
        "log_id": log.id,
        "second": 0,
        "import_id": imported.import_id,
        "unit_id": unit.id,
        "zone_id": admin.post(f"/volumes/{volume.id}/zones", json=zone).json()["id"],
        "token_id": admin.post("/tokens", json={"name": SECRET}).json()["id"],
        "user_id": spare.id,
        "user": spare.name,
        "folder": str(folder),
    }
    return ids | {"filename": "walk.jpg", "level": 0, "column": 0, "row": 0}, members


def walk(url, token, folder, image_files):
    """`folder` is a place with images that the server may read."""
    operator = Client(url, token)
    ids, members = _furnish(operator, token, folder, image_files)
    inside = Client(url, token, ids["project_id"])
    outsider, stranger = founder(operator), http_client(url)
    for project_id in (ids["project_id"], outsider.project_id):
        as_operator = http_client(url, Authorization=f"Bearer {token}")
        as_operator.patch(f"/projects/{project_id}", json={"sources": [str(folder)]})
    by_token = http_client(url, Authorization=f"Bearer {members['admin'].token()}")
    by_outside_token = http_client(url, Authorization=f"Bearer {outsider.token()}")
    routes = _routes(ids, SECRET)
    paths = httpx.get(f"{url}/openapi.json", trust_env=False, timeout=60).json()["paths"]
    operations = [(method, path, paths[path][method]) for path in paths for method in paths[path]]
    assert {operation["operationId"] for *_, operation in operations} == routes.keys()

    def last(entry):
        name = entry[2]["operationId"]
        return _LAST.index(name) if name in _LAST else -1, entry[0] == "delete"

    for method, path, operation in sorted(operations, key=last):
        name = operation["operationId"]
        route = routes[name]
        scopes = [scope for each in operation.get("security", ()) for scope in each["HTTPBearer"]]
        assert scopes == ([route.needs] if route.needs else []), name
        if route.needs is None:
            continue
        target = f"{path.removeprefix('/api/v1').format(**ids)}?{route.query}"
        content = {"content" if isinstance(route.body, bytes) else "json": route.body}

        def ask(http, *allowed, request=(method, target, content), **headers):
            reply = http.request(*request[:2], **request[2], headers=headers)
            assert reply.status_code in allowed, (request, reply.status_code, reply.text[:200])
            return reply

        served = 200, 201, 202, 204, 409, 422
        ask(stranger, 401)
        ask(stranger, 401, Authorization="Bearer wrong")
        if route.needs in ("in-person", "operator"):
            ask(by_outside_token if name == "sign_out" else by_token, 403)
        if route.needs == "operator":
            ask(members["admin"].http, 403)
            ask(as_operator, *served)
            continue
        if route.needs in ROLES or name in ("sign_in", "create_token"):
            ask(outsider.http, 404, **{"Benthoscope-Project": str(ids["project_id"])})
        named = path + repr(route.body)
        is_ours = route.in_project or any(key in named for key in (*_WITH_IDS, "token_id"))
        assert SECRET.encode() not in _opened(ask(outsider.http, *((404,) if is_ours else served)))
        needs = route.in_project or (route.needs if route.needs in ROLES else "admin")
        if route.in_project or route.needs in ROLES:
            for lesser in ROLES[: ROLES.index(needs)]:
                ask(members[lesser].http, 403)
        # It is served to those who may, so the refusals were not for a wrong id.
        reply = ask(members[needs].http, *served)
        if reply.status_code in (201, 202):
            _cancel_tasks(inside)


def _cancel_tasks(client):
    """That a route takes the work on is enough. Training a detector for it would take minutes."""
    for task in client.tasks(states=ACTIVE_STATES):
        with suppress(ConflictError):  # It has ended meanwhile.
            client.cancel(task.id)


def _opened(reply):
    if not zipfile.is_zipfile(io.BytesIO(reply.content)):
        return reply.content
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        return b"".join(name.encode() + archive.read(name) for name in archive.namelist())
