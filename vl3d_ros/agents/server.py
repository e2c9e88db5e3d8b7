"""The four tools. Their docstrings are what an agent reads."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from vl3d_ros.agents.backends import AgentBackend
from vl3d_ros.agents.replies import AskReply, FollowReply, GroundReply, ObjectsReply
from vl3d_ros.errors import Vl3dError, needs_extra

with needs_extra("mcp", "`vl3d mcp`"):
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
MAY_MOVE = ToolAnnotations(read_only_hint=False, idempotent_hint=False)


def build_server(backend: AgentBackend) -> MCPServer:
    server = MCPServer("vl3d", instructions="A robot's 3D map of the objects around it. Write plain English.")

    @server.tool(annotations=READS)
    def objects() -> ObjectsReply:
        """List the objects that the robot has seen, with their boxes and rooms."""
        with _explained():
            return ObjectsReply.model_validate({"objects": backend.objects()})

    @server.tool(annotations=READS)
    def ground(text: str) -> GroundReply:
        """Find the object or room that a description means, such as "the chair by the window"."""
        with _explained():
            found = backend.ground(text)
        return GroundReply.model_validate({**found.to_dict(), "matches": [match.to_dict() for match in found.matches]})

    @server.tool(annotations=READS)
    def ask(text: str) -> AskReply:
        """Answer a question about what the robot has seen, such as "How many chairs are in the kitchen?"."""
        with _explained():
            return AskReply.model_validate(backend.ask(text).to_dict())

    @server.tool(annotations=MAY_MOVE)
    async def follow(text: str = "", target_id: int | None = None) -> FollowReply:
        """Give an instruction: "go to the sofa, then to the door", "find my backpack", or "stop".

        The robot drives only if its operator has switched that on; otherwise this returns the poses. If the status is
        ambiguous, call again with the user's reply as the text, or with one of the choices' ids as target_id.
        """
        cancelled, chosen = Event(), "" if target_id is None else str(target_id)
        try:
            with _explained():
                planned = await asyncio.to_thread(backend.follow, text, chosen, cancelled)
        finally:
            cancelled.set()  # If the agent has cancelled the call or has gone, the robot must not drive on.
        return FollowReply.model_validate(planned.to_dict())

    return server


@contextmanager
def _explained() -> Iterator[None]:
    """The SDK hides the message of any other error from the agent."""
    try:
        yield
    except Vl3dError as error:
        raise ToolError(str(error)) from None
