"""A table in a corner with small things on it, and keyframes of it."""

import numpy as np

from vl3d_ros import Cloud
from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.camera.projection import unproject
from vl3d_ros.sensors.transforms import to_matrix
from vl3d_training.synth.bags import measured_depth, robot_camera
from vl3d_training.synth.mesh_rooms import small_thing
from vl3d_training.synth.mesh_textures import textured
from vl3d_training.synth.mesh_workshop import MeshWorkshop
from vl3d_training.synth.renderer import Mesh, Renderer

TOP = 0.72
CAMERA = robot_camera(640)


def placed(x, y, z=0.0, yaw=0.0):
    return to_matrix((x, y, z), (0, 0, np.sin(yaw / 2), np.cos(yaw / 2)))


def blocks(colour, *parts):
    workshop = MeshWorkshop(np.random.default_rng(0))
    for bottom, size in parts:
        workshop.block(bottom, size, colour)
    surface = workshop.finish()
    return Mesh(surface.xyz, surface.normal, surface.rgb)


class TableTop:
    """`things` are a name, a colour, x, y and a yaw. Thing i is mesh i."""

    def __init__(self, *things):
        self.rng = np.random.default_rng(0)
        self.meshes = [
            textured(self.rng, name, small_thing(self.rng, name, colour).surface).transformed(placed(x, y, TOP, yaw))
            for name, colour, x, y, yaw in things
        ]
        legs = [((x, y, 0), (0.06, 0.06, TOP - 0.04)) for x in (-0.35, 0.35) for y in (-0.6, 0.6)]
        self.meshes += [
            blocks((0.62, 0.45, 0.28), ((0, 0, TOP - 0.04), (0.85, 1.4, 0.04)), *legs),
            blocks((0.45, 0.45, 0.47), ((0, 0, -0.05), (4, 4, 0.05))),
            blocks((0.85, 0.85, 0.8), ((1.5, 0, 0), (0.05, 4, 2.5)), ((0, 2, 0), (4, 0.05, 2.5))),
        ]
        self.renderer = Renderer(self.meshes)

    def look(self, time, eye=(-1.0, 0.0, 1.25), at=(0, 0, TOP)):
        """The keyframe, and which mesh each pixel shows."""
        ahead = np.subtract(at, eye) / np.linalg.norm(np.subtract(at, eye))
        right = np.cross(ahead, (0, 0, 1)) / np.linalg.norm(ahead[:2])
        pose = np.eye(4)
        pose[:3] = np.column_stack([right, np.cross(ahead, right), ahead, eye])
        view = self.renderer.render(CAMERA, pose)
        depth = measured_depth(view.depth, self.rng).astype(np.float32) / 1000
        return Keyframe(time, pose, CAMERA, depth, view.colour), view.mesh


def cloud_of(keyframes):
    points, colours = [], []
    for keyframe in keyframes:
        rows, columns = 4 * np.array(np.nonzero(keyframe.depth[::4, ::4]))
        points.append(unproject(keyframe, rows, columns, keyframe.depth[rows, columns]))
        colours.append(keyframe.colour[rows, columns])
    return Cloud(np.vstack(points), np.vstack(colours))
