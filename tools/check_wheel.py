"""Use vl3d_ros as a new user does: install its wheel with no extras in an empty environment, and follow the docs.

Only `vl3d download` may use the network. The other commands run in an empty network namespace where that is permitted,
and fail the check if they so much as look up a host.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
BAG = "bags/generated_00000005"
# Each command, a pattern that its output must match, and its exit code. The two lists run side by side.
ON_CLOUDS = [
    ("vl3d ground room.ply 'the sofa' --picture sofa.png", r"sofa", 0),
    ("vl3d ask --json room.ply 'Is there a sofa?'", r'"answer": "yes"', 0),
    ("vl3d objects room.ply", r"sofa", 0),
    ("python readme.py", r"", 0),
    ("vl3d synth raw --raw --rooms 2 --texts 4 --kind bedroom", r"", 0),
    ("vl3d prepare data --scannet raw --annotations raw/annotations --workers 1", r"rooms written", 0),
    ("vl3d eval starter data/scanrefer/val", r"This checkpoint", 0),
    ("vl3d bench memory --seconds 0", r"Median ms", 0),
    # These lack an extra, ROS or a large download, and must say so.
    ("vl3d train trial", r"`train` extra", 1),
    ("vl3d mcp room.ply", r"`mcp` extra", 1),
    ("vl3d rename room.ply 1 desk", r"not a saved scene", 1),
    ("vl3d view room.ply", r"`view` extra", 1),
    ("vl3d demo", r"rclpy|ROS", 1),
    ("vl3d doctor", r"rclpy|ROS", 1),
    ("vl3d convert absent.pth detector", r"absent\.pth", 1),
    ("vl3d annotate raw --out pairs", r"raw", 1),
]
ON_BAGS = [
    ("vl3d synth rooms --rooms 1", r"", 0),
    ("vl3d synth bags --bag --rooms 1 --seed 5 --kind 'living room' --texts 1 --frames 4", BAG, 0),
    (f"vl3d replay {BAG} --cases {BAG}/cases.jsonl --html report.html", r"4 of 4 fused", 0),
    (f"vl3d site export {BAG} site --name office", r"Wrote office", 0),
    ("vl3d site prepare site --variants 1", r"The rooms are in", 0),
    (f"vl3d site compare {BAG} --after starter", r"passed", 0),
    ("vl3d site train site", r"`train` extra", 1),
]
DOWNLOAD = ("vl3d download", r"ready: ", 0)
MAKE_ROOM = """
from vl3d_ros.cli.demo import demo_room
from vl3d_ros.sensors.cloud_files import write_cloud
from pathlib import Path
write_cloud(Path("room.ply"), demo_room().cloud)
"""
LOOKED_UP = "looked up the host"
WATCH_NETWORK = f"""
import sys
sys.addaudithook(lambda event, what: event == "socket.getaddrinfo" and print("{LOOKED_UP}", what[0], file=sys.stderr))
"""


class User:
    """An empty environment and an empty folder to work in."""

    def __init__(self, scratch: Path) -> None:
        self.home, self.prefix = scratch / "home", scratch / "venv"
        self.home.mkdir()
        venv.create(self.prefix, with_pip=True, symlinks=True)
        self.packages = next(self.prefix.glob("lib/python*/site-packages"))
        dropped = ("PYTHON", "AMENT_", "ROS_")
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        self.variables["PATH"] = f"{self.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
        self.isolation: list[str] = []

    def run(self, command: str, pattern: str = "", code: int = 0) -> bool:
        started = time.monotonic()
        arguments = [*self.isolation, *shlex.split(command)]
        done = subprocess.run(arguments, cwd=self.home, env=self.variables, capture_output=True, text=True)
        output = done.stdout + done.stderr
        if done.returncode != code or not re.search(pattern, output) or "Traceback" in output or LOOKED_UP in output:
            print(f"FAILED: {command}\nExpected exit code {code} and {pattern!r}; got {done.returncode}:\n{output}")
            return False
        print(f"ok {time.monotonic() - started:4.0f} s  {command}", flush=True)
        return True

    def require(self, command: str, pattern: str = "", code: int = 0) -> None:
        if not self.run(command, pattern, code):
            sys.exit(1)

    def run_all(self, steps: list[tuple[str, str, int]]) -> list[bool]:
        return [self.run(*step) for step in steps]

    def take_over(self, installed: Distribution) -> None:
        """Give it a package of this environment, with its requirements. PyPI's torch would be gigabytes of CUDA."""
        for file in installed.files or ():
            source, target = Path(str(file.locate())), self.packages / file
            if ".." not in file.parts and source.is_file() and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                try:
                    os.link(source, target)
                except OSError:  # It is on another disk, or another user's.
                    shutil.copy2(source, target)
        for needed in map(Requirement, installed.requires or ()):
            if needed.name.startswith(("nvidia", "cuda", "triton")) and (
                not needed.marker or needed.marker.evaluate({"extra": ""})
            ):
                self.take_over(distribution(needed.name))

    def go_offline(self) -> None:
        (self.packages / "watch_network.py").write_text(WATCH_NETWORK)
        (self.packages / "watch_network.pth").write_text("import watch_network\n")
        self.variables["OMP_NUM_THREADS"] = str(max((os.cpu_count() or 1) // 2, 1))  # Two commands share the cores.
        isolation = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]
        if shutil.which("unshare") and subprocess.run([*isolation, "true"], capture_output=True).returncode == 0:
            self.isolation = isolation
        else:
            print("skipped: the empty network namespace, because `unshare --net` is not permitted here")


def require_every_documented_command() -> None:
    pages = "\n".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    commands = [command for command, _, _ in [DOWNLOAD, *ON_CLOUDS, *ON_BAGS]]
    for documented in sorted(set(re.findall(r"^vl3d (?:site )?[a-z]+", pages, re.MULTILINE))):
        if not any(command.startswith(documented) for command in commands):
            sys.exit(f"The docs show `{documented}`. Add it to {Path(__file__).name}.")


def main() -> None:
    require_every_documented_command()
    with tempfile.TemporaryDirectory(prefix="vl3d-wheel-") as scratch:
        user = User(Path(scratch))
        # From a copy, so that no earlier build's files get into the wheel.
        leftovers = shutil.ignore_patterns(".*", "build", "install", "log", "runs", "data", "*.egg-info", "__pycache__")
        source = shutil.copytree(ROOT, Path(scratch, "source"), ignore=leftovers)
        user.require(f"python -m pip wheel --no-deps {source}")
        shutil.rmtree(source)
        user.take_over(distribution("torch"))
        user.require(f"python -m pip install --no-compile {next(user.home.glob('*.whl')).name}")
        user.require("python -c 'import torch; print(torch.__version__)'", re.escape(distribution("torch").version))
        user.require(*DOWNLOAD)

        user.go_offline()
        (user.home / "make_room.py").write_text(MAKE_ROOM)
        user.require("python make_room.py")
        example, *_ = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
        (user.home / "readme.py").write_text(example)
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(user.run_all, (ON_CLOUDS, ON_BAGS)))
        if failures := sum(each.count(False) for each in results):
            sys.exit(f"{failures} of the commands failed")


if __name__ == "__main__":
    main()
