from itertools import chain
from pathlib import Path

from setuptools import find_packages, setup

NAME = "vl3d_ros"


def package_data(folder: str) -> list[str]:
    """The package's files that are not code, one by one: Humble's setuptools does not read `**` as recursive."""
    files = [path for path in sorted(Path(folder).rglob("*")) if path.is_file()]
    return [path.relative_to(folder).as_posix() for path in files if path.suffix not in (".py", ".pyc")]


def shared(folder: str) -> list[tuple[str, list[str]]]:
    """The files under `folder`, for the same place under the package's share folder."""
    files = [path for path in sorted(Path(folder).rglob("*.*")) if "__pycache__" not in path.parts]
    return [(f"share/{NAME}/{path.parent.as_posix()}", [path.as_posix()]) for path in files]


# The lower bounds are loose, so that a robot's own torch and NumPy satisfy them and pip leaves both alone.
REQUIREMENTS = [
    "embreex>=4.4; platform_machine == 'x86_64'",  # Elsewhere it is the `render` extra, which may need compiling.
    "huggingface_hub",
    "laspy[lazrs]",
    "lz4",
    "matplotlib",
    "mcap",
    "numpy>=1.21",
    "omegaconf>=2.3",
    "onnx",
    "onnxruntime>=1.18",
    "peft>=0.18",
    "pillow>=10.1",
    "protobuf",  # transformers reads SentencePiece vocabularies with it.
    "pydantic>=2.7",
    "pye57; platform_machine == 'x86_64'",  # Elsewhere it is the `e57` extra.
    "python-neo-lzf",
    "pyyaml",
    "rich",
    "rosbags",
    "safetensors",
    "scipy>=1.8",
    "sentencepiece",
    "threadpoolctl",
    "tokenizers",
    "torch>=2.4",
    "transformers>=5.12.1,<5.14",  # Its neighbours on both sides fail with torch 2.4.
    "trimesh",
    "typer>=0.12",
    "zstandard",
]
EXTRAS = {
    "e57": ["pye57"],
    "mcp": ["anyio", "mcp>=2.4,<3"],
    "render": ["embreex>=4.4"],
    "train": ["accelerate", "pycocoevalcap", "tensorboard"],
    "view": ["viser>=1.1.1,<1.2", "websockets>=13.1"],  # viewer/server.py wraps a call inside viser.
}
DEV = [
    "hypothesis",
    "import-linter>=2.18",
    "mypy",
    "open3d-cpu; platform_system == 'Linux' and platform_machine == 'x86_64'",  # A baseline for tests and benchmarks.
    "playwright",
    "psutil",
    "py_trees",  # For the behaviour-tree example.
    "pytest",
    "triton; platform_system == 'Linux'",
    "ruff",
    "types-PyYAML",
]

setup(
    name=NAME,
    version="0.1.0",
    description="3D question answering and visual grounding on point clouds, for ROS 2 and Python",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]) + find_packages("training"),
    package_dir={"vl3d_training": "training/vl3d_training"},
    package_data={NAME: package_data(NAME), "vl3d_training": package_data("training/vl3d_training")},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/config", [f"{NAME}/nodes/large_messages.xml"]),
        *shared("config"),
        *shared("hooks"),
        *shared("launch"),
    ],
    install_requires=REQUIREMENTS,
    extras_require={**EXTRAS, "dev": [*chain(*EXTRAS.values()), *DEV], "test": ["pytest"]},
    entry_points={
        "console_scripts": [
            "vl3d = vl3d_ros.cli.main:main",
            "scene_node = vl3d_ros.cli.nodes:scene_node",
            "query_node = vl3d_ros.cli.nodes:query_node",
            "instruction_node = vl3d_ros.cli.nodes:instruction_node",
        ]
    },
    zip_safe=False,
)
