"""`vl3d view` in a real browser."""

import http.client
import io
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest
import viser
from PIL import Image
from playwright.sync_api import expect
from recordings import recording, write_ros2
from test_picture import RED, TARGET, room, surface
from typer.testing import CliRunner
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from vl3d_ros import Answer, AnswerStatus, Candidate, Grounding, InputError, Status, Vl3dError, progress
from vl3d_ros.cli.main import app as command
from vl3d_ros.objects.summary import ObjectSummary
from vl3d_ros.viewer import server
from vl3d_ros.viewer.app import App
from vl3d_ros.viewer.backend import SceneContents

MARKUP = "<img src=x onerror=\"document.title='broken'\"> **{1+1}** [a](b)"
CRATE = Candidate(TARGET, 0.9, MARKUP, 7)
PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)


class Scripted:
    """A room with one crate, in place of the models and the robot."""

    def __init__(self):
        summary = ObjectSummary(CRATE, {"crate": 0.8, "box": 0.2}, "hall", ("camera",), 12.0, None)
        self.contents = SceneContents(room(surface(TARGET, RED)).select(np.s_[::9]), np.eye(3), (summary,), ("a note",))
        self.problem, self.is_new, self.drives = None, True, []

    def refresh(self):
        if self.problem:
            self.is_new = True
            raise Vl3dError(self.problem)
        is_new, self.is_new = self.is_new, False
        return self.contents if is_new else None

    def photograph(self, object_id):
        jpeg = io.BytesIO()
        Image.new("RGB", (64, 48), RED).save(jpeg, "JPEG")
        return jpeg.getvalue()

    def ground(self, text, history):
        return Grounding(text, Status.FOUND, (CRATE,), 1, (f"after {len(history)} turns",))

    def ask(self, text, history):
        return Answer(text, "I have not seen one", status=AnswerStatus.NOT_FOUND)

    def follow(self, text, should_stop):
        self.drives.append(text)
        deadline = time.monotonic() + PATIENCE / 1000
        while not should_stop() and time.monotonic() < deadline:
            time.sleep(0.05)
        return "cancelled" if should_stop() else "never stopped"


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(backend, driver=None):
            listener = stack.enter_context(server.listen("127.0.0.1", 0))
            app = App(stack.enter_context(server.guarded_server(listener, "127.0.0.1")), "room")
            thread = threading.Thread(target=app.run, args=(backend, driver), daemon=True)
            stack.callback(thread.join)
            stack.enter_context(app.showing_progress())
            thread.start()
            return server.address_of(listener)

        yield start


def send(page, text):
    page.locator("form input").fill(text)
    page.locator("form input").press("Enter")


def test_a_conversation(page, serve):
    backend = Scripted()
    page.goto(serve(backend))
    panel = page.locator("body")
    expect(panel).to_contain_text("Objects: 1")
    assert not page.get_by_role("button", name="Drive the robot").count()

    send(page, " ")
    expect(panel).to_contain_text("the sentence is blank")
    send(page, "is there a piano")
    expect(panel).to_contain_text("not found is there a pianoI have not seen oneEvidence: none")
    send(page, MARKUP)
    expect(panel).to_contain_text(f"found {MARKUP}1. {MARKUP} 0.90")
    expect(panel).to_contain_text("after 1 turns")
    expect(page.get_by_alt_text("Its photograph")).to_have_js_property("naturalWidth", 64)
    assert page.title() != "broken" and not page.locator("img[src=x]").count()

    # The view has gone to the box, so the box is what a click in the middle hits.
    view = page.locator("canvas").first.bounding_box()
    middle = view["x"] + view["width"] / 2, view["y"] + view["height"] / 2
    for _ in range(60):
        page.mouse.click(*middle)
        page.wait_for_timeout(400)
        if "Room: hall" in panel.inner_text():
            break
    assert "Names: crate 80%, box 20%" in panel.inner_text()
    picture = np.asarray(Image.open(io.BytesIO(page.screenshot(clip=view))).convert("RGB")).astype(int)
    assert (picture[..., 0] > picture[..., 1:].max(2) + 100).mean() > 0.002

    with progress.Task("Reading the bag", 4) as task:
        task.update(1)
        expect(panel).to_contain_text("Reading the bag: 25%")
    backend.problem = "no node serves it"
    expect(panel).to_contain_text("Waiting for the scene: no node serves it")
    backend.problem = None
    expect(panel).to_contain_text("Objects: 1")


def test_only_the_button_drives_and_stop_stops(page, serve):
    backend = Scripted()
    page.set_viewport_size({"width": 390, "height": 720})
    page.goto(serve(backend, backend))
    send(page, "go to the crate")
    expect(page.locator("body")).to_contain_text("after 0 turns")
    assert not backend.drives
    page.get_by_role("button", name="Drive the robot").click()
    expect(page.get_by_role("button", name="Drive the robot")).to_be_disabled()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("body")).to_contain_text("go to the crate: cancelled")
    assert backend.drives == ["go to the crate"]


def test_it_answers_only_its_own_page(serve):
    address = serve(Scripted())
    port = int(address.rpartition(":")[2])

    def get(path="/", host=f"localhost:{port}"):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET", path, headers={"Host": host})
        return connection.getresponse()

    def open_socket(origin):
        return connect(
            f"ws://127.0.0.1:{port}", origin=origin, subprotocols=[f"viser-v{viser.__version__}"], proxy=None
        )

    assert "frame-ancestors 'none'" in get().headers["Content-Security-Policy"]
    assert get(host=f"other.invalid:{port}").status == get("/?playbackPath=x").status == 403
    with open_socket(address) as socket:
        assert socket.recv(60)
    for origin in ("http://other.invalid", "http://127.0.0.1", "null"):
        with pytest.raises(InvalidStatus, match="403"):
            open_socket(origin)


def test_bad_options_are_refused_at_once(tmp_path):
    with server.listen("127.0.0.1", 0) as taken:
        for arguments, message in [
            ([tmp_path / "absent.ply"], "does not exist"),
            ([tmp_path, "--navigate"], "needs a running robot"),
            (["ros:", "--units", "cm"], "its own settings"),
            (["ros:", "--navigate", "--host", "0.0.0.0"], "only on loopback"),
            ([tmp_path, "--port", taken.getsockname()[1]], "already in use"),
        ]:
            with pytest.raises(InputError, match=message):
                CliRunner().invoke(command, ["view", *map(str, arguments)], catch_exceptions=False)


def test_the_command_on_a_bag(page, tmp_path):
    bag = write_ros2(tmp_path / "office", recording())
    options = ["--port", "0", "--no-browser", "--set", "keyframes=false"]
    command = [sys.executable, "-m", "vl3d_ros", "view", bag, *options]
    # A shell's background job ignores Ctrl-C, and so would its children.
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=interruptible)
    with process, ExitStack() as stack:
        stack.callback(process.kill)
        page.goto(re.search(r"http://127.0.0.1:\d+", process.stdout.readline())[0])
        expect(page.locator("body")).to_contain_text("Reading the bag")
        send(page, "the piano")  # It waits its turn while the bag is read.
        expect(page.locator("body")).to_contain_text("not found the piano", timeout=4 * PATIENCE)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
