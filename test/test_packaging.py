"""What setup.py and package.xml declare. tools/check_wheel.py tries the wheel itself."""

import ast
import glob
import runpy
import sys
from importlib.metadata import packages_distributions
from pathlib import Path
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = {"vl3d_ros": ROOT / "vl3d_ros", "vl3d_training": ROOT / "training" / "vl3d_training"}
ROS_DEPENDENCIES = {element.text for element in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}


@pytest.fixture
def declared(monkeypatch):
    """The arguments of setup()."""
    arguments = {}
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("setuptools.setup", arguments.update)
    runpy.run_path("setup.py")
    return arguments


def imported_by(*folders):
    nodes = [
        node for folder in folders for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))
    ]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.split(".")[0] for name in names} - sys.stdlib_module_names - PACKAGES.keys()


@pytest.mark.parametrize("package", PACKAGES)
def test_data_files_are_installed_without_recursive_patterns(declared, package):
    """As setuptools 59.6, which Humble has, expands them."""
    folder = PACKAGES[package]
    matched = {path for pattern in declared["package_data"][package] for path in glob.glob(pattern, root_dir=folder)}  # noqa: PTH207
    data = [path for path in folder.rglob("*.*") if path.is_file() and path.suffix not in (".py", ".pyc")]
    assert data and not {str(path.relative_to(folder)) for path in data} - matched


def test_every_imported_library_is_declared(declared):
    requirements = [*declared["install_requires"], *declared["extras_require"]["dev"]]
    names = {canonicalize_name(Requirement(line).name) for line in requirements} | {"pydantic-core"}
    providers = packages_distributions()
    for module in imported_by(*PACKAGES.values(), ROOT / "launch") - ROS_DEPENDENCIES:
        assert names & {canonicalize_name(name) for name in providers.get(module, [module])}, module


def test_the_bounds_leave_out_what_cannot_work_with_the_oldest_torch(declared):
    allowed = {item.name: item.specifier for item in map(Requirement, declared["install_requires"])}
    assert "protobuf" in allowed
    assert "2.4.0" in allowed["torch"]
    assert "4.55.0" not in allowed["transformers"]  # It has no `dtype`.
    assert "5.10.4" not in allowed["transformers"]  # It needs a later torch's float8 type.
    assert "5.14.1" not in allowed["transformers"]  # It needs a later torch's DTensor.
    assert "5.15.1" not in allowed["transformers"]  # It switches off torch 2.4.


def test_package_xml_names_what_the_launch_files_start():
    assert {"ament_index_python", "ros2bag", "rosbag2_storage_mcap", "rviz2"} <= ROS_DEPENDENCIES
