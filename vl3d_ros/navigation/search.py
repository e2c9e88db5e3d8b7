"""A search for one object: where it has looked, and where to look next."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from vl3d_ros.language.room_words import room_phrases
from vl3d_ros.navigation import lexicon
from vl3d_ros.navigation.instructions import target_noun
from vl3d_ros.navigation.planner import Planner, Target
from vl3d_ros.navigation.standoff import NoStandoff, Standoff
from vl3d_ros.navigation.viewpoints import Lead, next_viewpoint

# In square metres of unseen space.
_SURFACE_WORTH, _CANDIDATE_WORTH, _ROOM_WORTH = 1.0, 8.0, 30.0
_FAINTEST_LEAD = 0.1


@dataclass
class Search:
    looked_from: list[Standoff] = field(default_factory=list)

    async def next_pose(self, planner: Planner, target: Target) -> Standoff | None:
        """None once no reachable pose would show anything new. What the robot faces now counts as looked at."""
        leads = await _leads(planner, target)
        grid, robot = planner.world.grid(), planner.world.robot()
        x, y, _ = robot.position
        self.looked_from.append(Standoff(x, y, math.atan2(robot.forward[1], robot.forward[0])))
        try:
            return next_viewpoint(grid, (x, y), planner.limits.robot_radius, self.looked_from, leads)
        except NoStandoff:
            return None


async def _leads(planner: Planner, target: Target) -> list[Lead]:
    """What might be the target on a closer look, the room that was named, and furniture that things are left on."""
    candidates = (await planner.ground(target)).candidates
    leads = [Lead(c.box, _CANDIDATE_WORTH * c.score) for c in candidates if c.score >= _FAINTEST_LEAD]
    for phrase in room_phrases(target.text, ()):
        leads += [Lead(room.box, _ROOM_WORTH) for room in (await planner.ground(Target(phrase.name))).matches]
    if target_noun(target.text).rpartition(" ")[2] not in lexicon.FIXED_THINGS.split():
        surfaces = tuple(lexicon.SURFACES.split())
        known = await planner.world.objects()
        leads += [Lead(item.candidate.box, _SURFACE_WORTH) for item in known if item.candidate.label.endswith(surfaces)]
    return leads
