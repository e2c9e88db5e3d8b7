import pytest
import tiny_models
import torch
from typer.testing import CliRunner

from vl3d_ros.cli.main import app


@pytest.fixture(scope="session")
def vl3d():
    """Runs a command in this process, and gives what it printed."""

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand_ins")
    return {
        make.__name__: make(folder / make.__name__) for make in (tiny_models.t5, tiny_models.llama, tiny_models.deberta)
    }


@pytest.fixture(scope="session")
def workspace(vl3d, tmp_path_factory):
    """A folder whose `data` holds three generated rooms that came through the raw layout."""
    folder = tmp_path_factory.mktemp("workspace")
    raw = folder / "raw"
    vl3d("synth", raw, "--raw", "--rooms", 3, "--texts", 16, "--kind", "bedroom")
    vl3d("prepare", folder / "data", "--scannet", raw, "--annotations", raw / "annotations", "--workers", 1)
    return folder


@pytest.fixture
def in_workspace(workspace, monkeypatch):
    """The shipped recipes' paths are relative. Models this small are fastest on one thread."""
    monkeypatch.chdir(workspace)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield workspace
    torch.set_num_threads(threads)
