"""The kinds of thing that a request can ask for. The reader picks one, and the objects that it is about."""

from enum import IntEnum


class Asked(IntEnum):
    """The values are rows of the reader's trained head, so a new kind goes last."""

    OBJECT = 0  # A referring sentence.
    UNKNOWN = 1  # What no scan can tell, nonsense, or another language.
    FREE_TEXT = 2  # 3UR-LLM writes the answer.
    YES_OR_NO = 3
    COUNT = 4
    PARITY = 5
    NAME = 6
    LIST = 7
    WHERE = 8
    ROOM = 9
    LAST_SEEN = 10
    DESCRIPTION = 11
    INVENTORY = 12
    # Looks.
    COLOUR = 13
    SHAPE = 14
    MATERIAL = 15
    OPEN_OR_SHUT = 16
    IS_OPEN = 17
    IS_SHUT = 18
    EITHER = 19  # "Is it striped or plain?"
    # Measures.
    HEIGHT = 20
    LENGTH = 21
    WIDTH = 22
    SIZE = 23
    ELEVATION = 24
    DISTANCE = 25  # To another object.
    RANGE = 26  # From the speaker.
    # Directions.
    SIDE = 27  # Of another object.
    WAY = 28  # "Which way should I go?": forward, backward, left or right.
    BEARING = 29  # "Where is it from here?": in front, behind, left or right.
    LEFT_OR_RIGHT = 30
    AHEAD_OR_BEHIND = 31
    CLOCK = 32
