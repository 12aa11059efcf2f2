import io

import pytest

from benthoscope.errors import ForbiddenError, InvalidInputError, NotFoundError, UnavailableError
from benthoscope.settings import Settings
from benthoscope.storage import open_store


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.stack)])
def store(request, tmp_path):
    s3 = request.getfixturevalue("s3_settings") if request.param == "s3" else {}
    return open_store(Settings(data_dir=tmp_path / "data", **s3))


def test_objects_are_written_read_in_ranges_and_deleted(store):
    store.put("a/é b", b"old")
    store.put("a/é b", b"0123456789")
    assert store.exists("a/é b")
    assert (store.get("a/é b"), store.get("a/é b", 2, 3)) == (b"0123456789", b"234")
    store.delete("a/é b")
    assert not store.exists("a/é b")
    with pytest.raises(NotFoundError):
        store.get("a/é b")


def test_deleting_under_a_prefix_spares_its_neighbours(store):
    keys = ["t/1/a", "t/1/b/c", "t/12/a"]
    for key in keys:
        store.put(key, b"")
    for _ in range(2):
        store.delete_under("t/1")
    assert [store.exists(key) for key in keys] == [False, False, True]


@pytest.mark.parametrize("key", ["../x", "/x", "a/../../x", "a\\b", "", "in-place/c/../x"])
def test_keys_cannot_leave_the_store(store, key):
    with pytest.raises(InvalidInputError):
        store.get(key)


def test_large_objects_are_streamed_and_listed(store):
    data = bytes(range(256)) * 40_000
    store.put_file("streamed/a/b", io.BytesIO(data))
    store.put("streamed-too", b"")
    assert b"".join(store.chunks("streamed/a/b")) == data
    assert list(store.keys_under("streamed")) == ["streamed/a/b"]
    with pytest.raises(NotFoundError):
        next(store.chunks("streamed/a/c"))


def test_an_adopted_file_is_read_by_a_key_without_its_path(store, tmp_path):
    (tmp_path / "x.jpg").write_bytes(b"pixels")
    key = store.adopt("dive", tmp_path, "x.jpg")
    assert store.get(key) == b"pixels"
    assert tmp_path.name not in key


def test_images_read_in_place_are_never_changed_and_a_lost_drive_is_named(tmp_path):
    store, drive = open_store(Settings(data_dir=tmp_path / "data")), tmp_path / "drive"
    key = store.adopt("dive", drive, "x.jpg")
    with pytest.raises(ForbiddenError):
        store.delete(key)
    with pytest.raises(UnavailableError, match="drive connected"):
        store.get(key)
