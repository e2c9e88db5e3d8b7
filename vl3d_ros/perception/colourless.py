"""Say so when a request is about colour and the scene has none."""

from __future__ import annotations

import re

from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.sensors.quality import has_colour

_COLOUR_WORD = re.compile(
    r"\b(colou?r\w*|(black|white|gr[ae]y|brown|beige|tan|cream|redd?|green|blue?|yellow|orange|pink|purple|silver|gold"
    r"|golden|navy|teal|maroon|violet|ivory|burgundy|turquoise|dark|pale)(ish|e?r|e?st)?)\b",
    re.IGNORECASE,
)
NO_COLOUR = "the cloud has no colour, so colour cannot be checked; use a coloured cloud, or a registered colour topic"


def colour_notes(cloud: Cloud, text: str) -> tuple[str, ...]:
    return (NO_COLOUR,) if _COLOUR_WORD.search(text) and not has_colour(cloud) else ()
