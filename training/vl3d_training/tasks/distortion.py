"""Spoil a batch of labelled rooms anew in each step, on the training device, so that none is ever seen twice alike."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from vl3d_ros.geometry.sampling import Points, gather
from vl3d_training.augment import FEWEST_POINTS, THINNEST
from vl3d_training.losses.detection import TrueObjects

WAVES = 7
LEAST_KEPT = 0.25  # An object with a smaller share of its points left is background, and a room is left whole.


def distorted(points: Points, truth: TrueObjects, share: float) -> tuple[Points, TrueObjects]:
    """In that `share` of the rooms: bends, lumps, missing parts, and colours that do not follow the objects."""
    with torch.autocast(points.xyz.device.type, enabled=False):
        xyz, owner = points.xyz, truth.instances.long() + 1  # Zero is the background.
        strength = _each_room(xyz, 3) * (_each_room(xyz) < share)
        bending, thinning, staining = strength.split(1, -1)
        bend = 0.04 * _ripple(xyz, 1.4, 3) + 0.012 * _ripple(xyz, 0.35, 3)
        lumps = 0.08 * (_ripple(xyz, 0.7) - 1.2).relu() * _ripple(xyz, 2.0, 3)
        xyz = xyz + bending.square() * (bend + lumps)

        is_whole = _ripple(xyz, 1.4) < 4 - 3.2 * thinning
        is_unbroken_wall = _ripple(xyz, 3.0) < 4 - 4 * thinning.sqrt() * _each_room(xyz).sqrt()
        kept = (is_whole & (is_unbroken_wall | (owner > 0)[..., None]))[..., 0]
        kept |= (thinning[:, 0] == 0) | (kept.float().mean(1, keepdim=True) < LEAST_KEPT)

        spoiled = Points(xyz, _recoloured(points, owner, truth.classes.shape[1] + 1, staining))
        truth = _refitted(truth, xyz, owner, kept)
        # Kept points stand in for the others, so that all rooms still have one size.
        places = torch.arange(xyz.shape[1], device=xyz.device) % kept.sum(1, keepdim=True)
        index = (~kept).byte().argsort(dim=1, stable=True).gather(1, places)
        return spoiled.take(index), TrueObjects(truth.boxes, truth.classes, truth.instances.gather(1, index))


def _each_room(xyz: Tensor, count: int = 1) -> Tensor:
    """(B, 1, count) numbers from 0 to 1."""
    return torch.rand(len(xyz), 1, count, device=xyz.device)


def _ripple(xyz: Tensor, wavelength: float, channels: int = 1) -> Tensor:
    """(B, N, channels) smooth noise with a standard deviation near one."""
    frequencies = torch.randn(len(xyz), 3, WAVES, device=xyz.device) * 4 / wavelength
    mix = torch.randn(len(xyz), WAVES, channels, device=xyz.device) * math.sqrt(2 / WAVES)
    return (xyz @ frequencies + math.tau * _each_room(xyz, WAVES)).sin() @ mix


def _recoloured(points: Points, owner: Tensor, owners: int, strength: Tensor) -> Tensor:
    """In a generated room a change of colour nearly always means another object. In a real one it often does not."""
    xyz, (rgb, known) = points.xyz, points.colour.split((3, 1), -1)
    own_light = torch.randn(len(xyz), owners, 4, device=xyz.device) * strength
    rgb = rgb * gather((0.3 * own_light[..., :1] + 0.07 * own_light[..., 1:]).exp(), owner)
    rgb = rgb.lerp(rgb.mean(-1, keepdim=True), 0.6 * strength * _each_room(xyz))
    rgb = rgb.lerp(rgb.mean(1, keepdim=True), 0.6 * strength * _each_room(xyz).square())
    noise = _ripple(xyz, 1.0)
    patches = (4 * (noise.abs() - 0.9).relu()).tanh() * noise.sign()
    shade = 1 + strength * (0.6 * _each_room(xyz) * patches + 0.2 * _each_room(xyz) * _ripple(xyz, 0.15))
    tint = 0.1 * strength * _each_room(xyz) * patches * _ripple(xyz, 1.5, 3)
    # A camera's contrast varies, and it burns out white walls.
    contrast = (strength * (0.9 * _each_room(xyz) - 0.3)).exp()
    exposed = 0.55 * ((rgb * shade + tint).clamp(min=0) / 0.55) ** contrast
    return torch.cat([exposed.clamp(max=1) * known, known], -1)


def _refitted(truth: TrueObjects, xyz: Tensor, owner: Tensor, kept: Tensor) -> TrueObjects:
    """Boxes round the points that are left. Objects that are gone move to the end, as padding."""
    batch, count = truth.classes.shape
    before, after = (
        xyz.new_zeros(batch, count + 1).scatter_add(1, owner, mark.float())[:, 1:] for mark in (owner > 0, kept)
    )
    # Spread over further slots, the many points of no object do not all wait for one.
    slots = torch.where(kept & (owner > 0), owner - 1, count + torch.arange(xyz.shape[1], device=xyz.device) % 256)
    corners = xyz.new_zeros(batch, count + 256, 3)
    low, high = (
        corners.scatter_reduce(1, slots[..., None].expand_as(xyz), xyz, end, include_self=False)[:, :count]
        for end in ("amin", "amax")
    )
    fitted = torch.cat([(low + high) / 2, (high - low).clamp(min=THINNEST)], -1)
    boxes = torch.where(after[..., None] >= FEWEST_POINTS, fitted, truth.boxes)
    is_gone = (after < LEAST_KEPT * before) | (truth.classes < 0)
    order = is_gone.byte().argsort(dim=1, stable=True)
    renumbered = torch.nn.functional.pad(order.argsort(1).masked_fill(is_gone, -1), (1, 0), value=-1)
    classes = truth.classes.masked_fill(is_gone, -1)
    return TrueObjects(gather(boxes, order), gather(classes, order), renumbered.gather(1, owner))
