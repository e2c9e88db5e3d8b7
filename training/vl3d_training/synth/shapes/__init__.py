"""Parametric shapes: one function for each kind of object, which builds a random example of it in a Workshop."""

from collections.abc import Callable

from vl3d_training.synth.shapes import appliances, belongings, fittings, plumbing, seating, storage, tables
from vl3d_training.synth.surface import Workshop

BUILDERS: dict[str, Callable[[Workshop], None]] = {
    kind: builder
    for module in (appliances, belongings, fittings, plumbing, seating, storage, tables)
    for kind, builder in module.BUILDERS.items()
}
