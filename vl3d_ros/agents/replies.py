"""What the tools return. The SDK gives an agent these types as JSON schemas, with their descriptions."""

from __future__ import annotations

from pydantic import BaseModel, Field


class ObjectBox(BaseModel):
    id: int = Field(description="An object's stays the same over time. A room's is negative")
    label: str
    score: float
    center: tuple[float, float, float] = Field(description="In the scene's frame, normally in metres with z up")
    size: tuple[float, float, float]
    yaw: float = Field(description="Radians about the up axis")


class ListedObject(ObjectBox):
    room: str | None
    last_seen: float | None = Field(description="Seconds on the sensors' clock")


class ObjectsReply(BaseModel):
    objects: list[ListedObject] = Field(description="Surest first")


class GroundReply(BaseModel):
    status: str = Field(description="found, ambiguous or not_found")
    matches: list[ObjectBox] = Field(description="The objects that fit, best first")
    notes: list[str]


class AskReply(BaseModel):
    status: str = Field(description="answered; not_found if its subject was not seen; unknown if a scan cannot tell")
    answer: str
    evidence: list[ObjectBox]
    notes: list[str]


class FloorPose(BaseModel):
    x: float
    y: float
    yaw: float


class FollowReply(BaseModel):
    status: str = Field(
        description="Only 'arrived' means that the robot is there. 'planned' means that it has not moved"
    )
    message: str
    targets: list[ObjectBox]
    poses: list[FloorPose] = Field(description="A free pose that faces each target, or the next one to search from")
    choices: list[ObjectBox] = Field(description="If it is ambiguous, the objects that fit")
    question: str = Field(description="If it is ambiguous, what to ask the user")
    notes: list[str]
