"""Listing tasks, and asking for their results."""


def test_tasks_are_listed_newest_first_and_filtered(client, http, small_survey):
    volume = client.create_volume("listed", small_survey / "images")
    # The result route waits for the task.
    assert http.get(f"/tasks/{volume.task.id}/result").status_code == 204
    assert client.task(volume.task.id).state == "succeeded"
    relinking = client.relink(volume.id, small_survey / "images")
    client.wait(relinking.id)

    def listed(**query):
        return http.get("/tasks", params={"volume_id": volume.id, **query}).json()

    first = listed(limit=1)
    second = listed(limit=1, cursor=first["next_cursor"])
    assert [(task["kind"], task["title"]) for task in first["items"] + second["items"]] == [
        ("relink", "Looking for the images"),
        ("ingest", "Reading images"),
    ]
    assert second["next_cursor"] is None
    assert [task["id"] for task in listed(kind="ingest")["items"]] == [volume.task.id]
    assert listed(state=["queued", "running"])["items"] == []
    assert len(listed(state=["failed", "succeeded"])["items"]) == 2

    http.delete(f"/volumes/{volume.id}").raise_for_status()
    assert relinking.id not in [task["id"] for task in http.get("/tasks").json()["items"]]
    assert http.get(f"/tasks/{relinking.id}/result").status_code == 404


def test_the_result_of_a_failed_task_is_its_error(client, http, small_survey, survey):
    volume = client.create_volume("failing", small_survey / "images")
    client.wait(volume.task.id)
    task = client.relink(volume.id, survey / "images")
    reply = http.get(f"/tasks/{task.id}/result")
    assert (reply.status_code, reply.json()["error"]["code"]) == (409, "conflict")
    assert reply.json()["error"]["message"] == client.task(task.id).error
    assert "None of the volume's images" in client.task(task.id).error
