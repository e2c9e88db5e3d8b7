"""Long work shows on a terminal, and nowhere else."""

import os
import pty
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub.constants
import pytest
from recordings import recording, write_ros2

from vl3d_ros import progress
from vl3d_ros.cli.replay import open_playback
from vl3d_ros.models.pretrained import fetch_weights
from vl3d_ros.replay.choices import Choices

WORK = """
from vl3d_ros import progress
progress.show_on_terminal()
with progress.Task("Reading [bold] bag", 4):
    print("result")
"""


def test_bars_go_to_a_terminal_and_leave_the_output_alone():
    terminal, its_end = pty.openpty()
    command, variables = [sys.executable, "-c", WORK], {**os.environ, "TERM": "xterm"}
    output = subprocess.run(command, stdout=subprocess.PIPE, stderr=its_end, env=variables, check=True).stdout
    os.close(its_end)
    with os.fdopen(terminal, "rb", buffering=0) as shown:
        assert output == b"result\n" and b"Reading [bold] bag" in shown.read(10_000)
    piped = subprocess.run(command, capture_output=True, check=True)
    assert (piped.stdout, piped.stderr) == (b"result\n", b"")


def test_a_bag_reports_how_far_it_has_played(tmp_path):
    with open_playback(write_ros2(tmp_path / "bag", recording(11)), Choices()) as playback:
        playback.advance(1.0)
        assert progress.running() == [progress.Work("Reading the bag", pytest.approx(0.5, abs=0.01))]
    assert progress.running() == []


def test_a_first_download_reports_its_share(tmp_path, monkeypatch):
    weights, shares = bytes(30 * 2**20), []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            for name, value in {"Content-Length": len(weights), "ETag": "a" * 64, "X-Repo-Commit": "0" * 40}.items():
                self.send_header(name, str(value))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(weights)

    def update(task, *values, update=progress.Task.update):
        update(task, *values)
        shares.extend(work.share for work in progress.running() if "Downloading tiny/model" in work.description)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        address = f"http://127.0.0.1:{hub.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(progress.Task, "update", update)
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        try:
            fetch_weights("tiny/model")
        finally:
            hub.shutdown()
    assert shares == sorted(shares) and 0 < shares[0] < shares[-1] == 1
    fetch_weights("tiny/model")  # It is cached now, and the hub is gone.
