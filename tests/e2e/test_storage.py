"""One suite for both stores: a folder, and a bucket on a real S3 server."""

import os
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

import octavo_blobs
from octavo_runtime.settings import BadSetting
from tests.deployment.servers import s3_server


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as settings:
        yield settings


@pytest.fixture
def connect(monkeypatch):
    def connect(settings):
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        return octavo_blobs.connect()

    return connect


@pytest.fixture(params=["folder", "s3"])
def blobs(request, connect, tmp_path):
    folder = {"OCTAVO_BLOB_FOLDER": str(tmp_path / "blobs")}
    return connect(folder if request.param == "folder" else request.getfixturevalue("bucket"))


@pytest.fixture
def file(tmp_path):
    def file(content):
        path = tmp_path / uuid4().hex
        path.write_bytes(content)
        return path

    return file


@pytest.fixture
def book():
    return f"books/{uuid4()}"


def read(blobs, key):
    with blobs.fetch(key) as path:
        return path.read_bytes()


@pytest.mark.parametrize("size", [0, 1, 9_000_000])
def test_a_file_comes_back_as_it_was_stored(blobs, file, book, size):
    content = os.urandom(size)
    original = file(content)
    blobs.put(f"{book}/source", original)
    original.write_bytes(b"changed afterwards")
    assert read(blobs, f"{book}/source") == content


def test_a_key_that_was_never_stored_is_missing(blobs, book):
    with pytest.raises(octavo_blobs.Missing):
        read(blobs, f"{book}/source")


def test_readers_never_see_half_of_a_file(blobs, file, book):
    versions = [bytes([number]) * 300_000 for number in range(12)]
    blobs.put(book, file(versions[0]))

    def write_then_read(version):
        blobs.put(book, file(version))
        return read(blobs, book)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_then_read, versions)) <= set(versions)


def test_deleting_a_book_takes_all_of_its_files_and_no_others(blobs, file, book):
    doomed = [f"{book}/source", f"{book}/downloads/epub"]
    for key in (*doomed, f"{book}0/source"):
        blobs.put(key, file(b"text"))
    blobs.delete(book)
    blobs.delete(f"{book}/")
    for key in doomed:
        with pytest.raises(octavo_blobs.Missing):
            read(blobs, key)
    assert read(blobs, f"{book}0/source") == b"text"


@pytest.mark.parametrize("key", ["", "/", "/books", "books/../..", "books//source"])
def test_a_key_cannot_reach_outside_the_store_or_name_all_of_it(blobs, file, key):
    with pytest.raises(ValueError, match="not a blob key"):
        blobs.put(key, file(b"text"))


@pytest.mark.parametrize("wrong", ["OCTAVO_S3_SECRET_ACCESS_KEY", "OCTAVO_S3_BUCKET"])
def test_a_wrong_setting_is_a_failure_of_the_store_and_not_a_lost_book(connect, bucket, book, wrong):
    with pytest.raises(OSError, match="OCTAVO_S3_"):
        read(connect(bucket | {wrong: "wrong"}), book)


def test_a_store_must_be_chosen():
    with pytest.raises(BadSetting, match="OCTAVO_BLOB_FOLDER or OCTAVO_S3_BUCKET"):
        octavo_blobs.connect()
