"""The viewer's controls, and the one thread that acts on them."""

from __future__ import annotations

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial

import viser

from vl3d_ros import progress
from vl3d_ros.errors import Vl3dError
from vl3d_ros.requests import Turn, check_text
from vl3d_ros.results import Answer, Candidate
from vl3d_ros.viewer import cards
from vl3d_ros.viewer.backend import Backend, Driver, SceneContents
from vl3d_ros.viewer.stage import Stage

REFRESH_PERIOD, PROGRESS_PERIOD = 1.0, 0.25
REMEMBERED_TURNS = 4
HINT = 'Name an object, such as "the chair by the window", or ask a question. Click an object for its record.'
_QUESTION_WORDS = frozenset("what what's which where where's when who why how is are was were does do did can".split())
_NO_OBJECT = "(choose)"


def is_question(text: str) -> bool:
    return text.endswith("?") or text.split()[0].lower() in _QUESTION_WORDS


class App:
    """viser's threads only queue jobs. `run` does them, as the models and a ROS client each need a single thread."""

    def __init__(self, server: viser.ViserServer, title: str, unit: str = "m") -> None:
        self._server, self._unit = server, unit
        self._stage = Stage(server)
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._history: deque[Turn] = deque(maxlen=REMEMBERED_TURNS)
        self._contents: SceneContents | None = None
        self._choices: dict[str, Candidate] = {}
        self._is_closed, self._may_drive = threading.Event(), threading.Event()
        self._add_controls(title)

    @contextmanager
    def showing_progress(self) -> Iterator[None]:
        """Keep the page up to date with the long work of this process, until the block ends."""

        def watch() -> None:
            while not self._is_closed.wait(PROGRESS_PERIOD):
                self._work.content = cards.work(progress.running())

        thread = threading.Thread(target=watch, name="progress")
        thread.start()
        try:
            yield
        finally:
            self.close()
            thread.join()

    def run(self, backend: Backend, driver: Driver | None = None) -> None:
        """Until `close`. Only with a `driver` does the page have a way to move the robot."""
        self._backend = backend
        if driver:
            self._add_driving(driver)
        refresh_at = 0.0
        while not self._is_closed.is_set():
            if time.monotonic() >= refresh_at:
                self._refresh()
                refresh_at = time.monotonic() + REFRESH_PERIOD
            try:
                with suppress(queue.Empty):
                    self._jobs.get(timeout=PROGRESS_PERIOD)()
            except Vl3dError as error:
                self._card.content = cards.problem(str(error))

    def fail(self, problem: str) -> None:
        self._card.content = cards.problem(problem)
        self._server.flush()

    def close(self) -> None:
        self._is_closed.set()

    def _add_controls(self, title: str) -> None:
        gui, scene, later = self._server.gui, self._server.scene, self._jobs.put
        gui.configure_theme(show_logo=False, show_share_button=False)
        gui.set_panel_label(title)
        gui.main_panel.dock_right()
        gui.add_html(cards.STYLE)
        with gui.add_form(None) as self._form:
            self._text = gui.add_text("Find or ask", "")
            gui.add_button("Send").on_click(lambda _: self._form.submit())
        self._form.on_submit(lambda _: later(partial(self._respond, self._text.value)))
        self._work, self._card, self._summary = gui.add_html(""), gui.add_html(""), gui.add_html("")

        self._chooser = gui.add_dropdown("Object", [_NO_OBJECT])
        self._chooser.on_update(lambda _: later(partial(self._choose, self._chooser.value)))
        gui.add_button("Show the whole room", color="gray").on_click(lambda _: later(self._show_room))
        options = gui.add_checkbox("Cut away walls", True), gui.add_checkbox("All objects", True)
        for option in options:
            option.on_update(lambda _: later(partial(self._stage.set_options, *(each.value for each in options))))

        scene.on_click()(lambda event: later(partial(self._click, event.ray_origin, event.ray_direction)))

        @self._server.on_client_connect
        def _(client: viser.ClientHandle) -> None:
            later(partial(self._stage.aim, client))
            client.camera.on_update(lambda camera: later(partial(self._stage.follow_camera, camera)))

    def _add_driving(self, driver: Driver) -> None:
        """A drive ends with Stop, or when any tab is closed."""
        with self._form:
            drive = self._server.gui.add_button("Drive the robot", color="orange", hint='Such as "go to the sofa"')
            stop = self._server.gui.add_button("Stop", color="red")
        self._server.on_client_disconnect(lambda _: self._may_drive.clear())

        def follow(text: str) -> None:
            try:
                if self._may_drive.is_set():
                    outcome = driver.follow(check_text(text), lambda: not self._may_drive.is_set())
                    self._card.content = cards.message(f"{text}: {outcome}")
            finally:
                drive.disabled = False

        # viser runs coroutines in the order of the clicks, so a Stop is never overtaken by the drive before it.
        @stop.on_click
        async def on_stop(_: viser.GuiEvent) -> None:
            self._may_drive.clear()

        @drive.on_click
        async def on_drive(_: viser.GuiEvent) -> None:
            if not drive.disabled:
                drive.disabled = True
                self._may_drive.set()
                self._jobs.put(partial(follow, self._text.value))

    def _refresh(self) -> None:
        try:
            with nullcontext() if self._contents else progress.Task("Waiting for the scene"):
                contents = self._backend.refresh()
        except Vl3dError as error:  # What was drawn may no longer be true.
            self._contents, self._summary.content = None, cards.problem(f"Waiting for the scene: {error}")
            self._stage.clear()
            return
        if contents is None:
            return
        self._contents = contents
        self._stage.show(contents)
        self._summary.content = cards.message(f"Objects: {len(contents.objects)}", contents.notes)
        self._card.content = self._card.content or cards.message(HINT)
        candidates = sorted((item.candidate for item in contents.objects), key=lambda item: (item.label, item.id))
        self._choices = {f"{item.label} (id {item.id})": item for item in candidates}
        self._chooser.options = (_NO_OBJECT, *self._choices)

    def _respond(self, text: str) -> None:
        text = check_text(text)
        with progress.Task("Looking"):
            reply = (self._backend.ask if is_question(text) else self._backend.ground)(text, tuple(self._history))
        boxes = reply.evidence if isinstance(reply, Answer) else reply.matches
        self._history.append(Turn(text, reply.answer if isinstance(reply, Answer) else ""))
        photograph = self._backend.photograph(boxes[0].id) if boxes else None
        self._card.content = cards.result(reply, photograph, self._contents.notes if self._contents else (), self._unit)
        self._clear_choice()
        self._stage.focus(boxes)

    def _click(self, origin: tuple[float, float, float], direction: tuple[float, float, float]) -> None:
        if candidate := self._stage.object_at(origin, direction):
            self._show_record(candidate, move=False)
        else:
            self._show_room(move=False)

    def _choose(self, name: str) -> None:
        if name in self._choices:
            self._show_record(self._choices[name], move=True)

    def _show_record(self, candidate: Candidate, move: bool) -> None:
        for item in self._contents.objects if self._contents else ():
            if item.candidate.id == candidate.id:
                self._card.content = cards.record(item, self._backend.photograph(candidate.id), self._unit)
                self._stage.focus([item.candidate], move)

    def _show_room(self, move: bool = True) -> None:
        self._card.content = cards.message(HINT)
        self._clear_choice()
        self._stage.focus((), move)

    def _clear_choice(self) -> None:
        self._chooser.value = _NO_OBJECT  # type: ignore[misc]  # viser's setter is hidden from type checkers.
