"""Spinning a node in this process, and waiting inside its callbacks without blocking it."""

from __future__ import annotations

import math
import os
import signal
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import distributions
from pathlib import Path
from typing import Protocol
from uuid import uuid4

import rclpy
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from rclpy.timer import Timer
from threadpoolctl import threadpool_limits

# Seconds in which a new node hears of the others: Fast DDS repeats a missed announcement after three.
DISCOVERY = 4.0


class ClosingNode(Protocol):
    def close(self) -> None: ...

    def destroy_node(self) -> object: ...


def run(make_node: Callable[[], ClosingNode], more_signals: Iterable[int] = ()) -> None:
    """Spin until a signal or an error, then call the node's `close` while it can still send and receive.

    One thread spins: rclpy's multi-threaded executor is far slower under sensor load.
    """
    threadpool_limits(1, "blas")  # Its idle threads spin, which starves the robot's other processes.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    signals: list[int] = []
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    for number in (signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [signal.SIGHUP]), *more_signals):
        signal.signal(number, lambda received, _: signals.append(received))
    executor = SingleThreadedExecutor()
    node = make_node()
    executor.add_node(node)
    try:
        while not signals:
            executor.spin_once()  # Each node has a timer on the steady clock, so this returns.
    finally:
        node.close()
    node.destroy_node()
    rclpy.shutdown()


def allow_large_messages() -> None:
    """Before rclpy starts, give Fast DDS more shared memory, unless the user has a profile of their own.

    A cloud overruns the default half megabyte, and takes the small messages sent just before it along.
    """
    variables = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
    if not any(map(os.environ.get, variables)) and not any(Path().glob("DEFAULT_FAST*_PROFILES.xml")):
        # Fast DDS renamed the variable after Jazzy, whose rclpy is 7, and warns of the old name.
        old = any(int(found.version.partition(".")[0]) <= 7 for found in distributions(name="rclpy"))
        os.environ[variables[old]] = str(Path(__file__).with_name("large_messages.xml"))


@contextmanager
def private_node(name: str, **options: object) -> Iterator[Node]:
    """A node with a context and an `executor` of its own, which leaves the program's own use of rclpy alone."""
    context = Context()
    rclpy.init(context=context, signal_handler_options=SignalHandlerOptions.NO)
    executor = SingleThreadedExecutor(context=context)
    node = Node(f"{name}_{uuid4().hex[:6]}", context=context, start_parameter_services=False, **options)
    executor.add_node(node)
    try:
        yield node
    finally:
        executor.shutdown()
        node.destroy_node()
        context.shutdown()


def spin_until(node: Node, condition: Callable[[], object], timeout: float) -> bool:
    """For a program's main thread, never a callback. Whether the condition came true in time."""
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() >= deadline:
            return False
        node.executor.spin_once(timeout_sec=0.02)
    return True


def every(node: Node, period: float, callback: Callable[[], object]) -> Timer:
    """A timer that also runs while simulated time stands still."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def repeat(node: Node, period: float, coroutine: Callable[[], Awaitable[None]]) -> Timer:
    """Like `every`, for a coroutine. The node's other callbacks go on while it waits, and it never overlaps itself."""
    return node.create_timer(
        period, coroutine, MutuallyExclusiveCallbackGroup(), Clock(clock_type=ClockType.STEADY_TIME)
    )


class Waiter:
    """Lets a coroutine on the node's executor wait for a condition."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._waits: dict[Future, tuple[Callable[[], object], float]] = {}
        self._guard = node.create_guard_condition(self.check)
        self._timer = every(node, 0.05, self.check)

    def poke(self, *_: object) -> None:
        """Check the conditions now, not at the next poll. Any thread may call this."""
        self._guard.trigger()

    async def until(self, condition: Callable[[], object], timeout: float = math.inf) -> bool:
        """Whether the condition came true in time."""
        if condition():
            return True
        future = Future(executor=self._node.executor)
        self._waits[future] = (condition, time.monotonic() + timeout)
        self._timer.reset()
        return await future

    def check(self, *_: object) -> None:
        """Like `poke` and quicker, but only for the executor's own thread."""
        for future, (condition, deadline) in list(self._waits.items()):
            if (met := bool(condition())) or time.monotonic() >= deadline:
                del self._waits[future]
                future.set_result(met)
        if not self._waits:
            self._timer.cancel()
