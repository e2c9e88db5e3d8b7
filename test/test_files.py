"""Atomic writing: after any failure the old content is whole, and nothing is left behind."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from vl3d_ros import InputError, files
from vl3d_ros.replay import page

KILLED_WRITER = """
import os, sys
from pathlib import Path
from vl3d_ros import files
with files.new_file(Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os._exit(9)
"""
# The limit makes a write fail as a full disk does.
WRITER_WITHOUT_ROOM = """
import resource, sys
from pathlib import Path
from vl3d_ros import files
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
files.write_text(Path(sys.argv[1]), "x" * 1000)
"""


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def report(tmp_path):
    (tmp_path / "report.html").write_text("old")
    return tmp_path / "report.html"


def test_a_write_that_runs_out_of_room_leaves_the_old_file(report):
    run = subprocess.run([sys.executable, "-c", WRITER_WITHOUT_ROOM, report], capture_output=True, text=True)
    assert f"cannot write {report}: File too large" in run.stderr
    assert report.read_text() == "old" and names(report.parent) == [report.name]


def test_the_next_write_removes_a_killed_writers_draft_but_not_a_live_ones(report):
    folder = report.parent
    with files.new_file(folder / "live") as live:
        live.write_text("live")
        subprocess.run([sys.executable, "-c", KILLED_WRITER, report])
        assert report.read_text() == "old" and len(names(folder)) == 3
        files.write_text(folder / "other", "other")
    assert names(folder) == ["live", "other", report.name] and (folder / "live").read_text() == "live"


def test_drafts_of_the_first_release_go_and_a_users_folder_of_a_like_name_stays(report):
    for folder, name in [(".draft-k3j_9x0a", report.name), (".draft-chapter1", "notes.txt")]:
        (report.parent / folder).mkdir()
        (report.parent / folder / name).touch()
    files.write_text(report, "new")
    assert names(report.parent) == [".draft-chapter1", report.name]


def test_many_writers_at_once_all_succeed(report):
    texts = [str(number) * 1000 for number in range(100)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda text: files.write_text(report, text), texts))
    assert report.read_text() in texts and names(report.parent) == [report.name]


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(files.ctypes, "CDLL", lambda name: None)
    folder = tmp_path / "runs" / "model"
    for name in ("first", "second"):
        with files.new_folder(folder) as draft:
            (draft / name).touch()
    with pytest.raises(KeyboardInterrupt), files.new_folder(folder) as draft:
        (draft / "third").touch()
        raise KeyboardInterrupt
    assert names(folder) == ["second"] and names(folder.parent) == ["model"]


def test_a_folder_that_stepped_aside_for_a_killed_writer_comes_back(tmp_path):
    (tmp_path / f"{files.WORKSPACE_PREFIX}12345678/old/model/weights").mkdir(parents=True)
    files.write_text(tmp_path / "log", "")
    assert names(tmp_path) == ["log", "model"] and names(tmp_path / "model") == ["weights"]


def test_without_overwrite_even_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "office.ply"
    with pytest.raises(InputError, match="already exists"), files.new_file(path, overwrite=False) as draft:
        draft.write_text("ours")
        path.write_text("theirs")
    assert path.read_text() == "theirs"


def test_links_permissions_and_pipes_stay_what_they_are(report):
    report.chmod(0o600)
    link, pipe = report.with_name("latest"), report.with_name("pipe")
    link.symlink_to(report)
    files.write_text(link, "new")
    assert link.is_symlink() and report.read_text() == "new" and report.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool:
        read = pool.submit(Path.read_text, pipe)
        files.write_text(pipe, "through")
    assert read.result() == "through" and pipe.is_fifo()


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot write .*absent/a\.txt: No such file"):
        files.write_text(tmp_path / "absent" / "a.txt", "")


def test_a_replay_page_replaces_an_earlier_one_and_no_other_file(report):
    with pytest.raises(InputError, match="is not a replay report"):
        page.refuse_foreign_file(report)
    report.write_bytes((Path(page.__file__).with_name("page_files") / "page.html").read_bytes())
    page.refuse_foreign_file(report)


def test_the_working_folder_is_not_swapped_from_under_the_user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="working folder"), files.new_folder(Path()):
        pass
