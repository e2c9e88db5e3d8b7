import json
import os
import shutil
import subprocess
import sys

from vl3d_ros.models import checkpoint


def download(*options, **environment):
    command = [sys.executable, "-m", "vl3d_ros", "download", "--no-open-vocabulary", *options]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_it_readies_each_model_that_the_starter_names():
    done, starter = download(), checkpoint.find(None)
    ready = [line.removeprefix("ready: ") for line in done.stdout.splitlines() if line.startswith("ready: ")]
    grounder = starter["grounder"].config
    llm = [grounder.vip_llm.model] if grounder.vip_llm else []
    assert done.returncode == 0, done.stderr
    assert ready == [grounder.text_encoder, *llm, starter["answerer"].config.language_model]


def test_with_no_network_it_names_the_missing_model(tmp_path):
    config = shutil.copytree(checkpoint.STARTER / "grounder", tmp_path / "grounder") / checkpoint.CONFIG
    described = json.loads(config.read_text())
    described["config"]["text_encoder"] = "absent/encoder"
    config.write_text(json.dumps(described))
    done = download("--checkpoint", str(tmp_path), HF_HUB_OFFLINE="1")
    assert done.returncode == 1
    assert "cannot load absent/encoder" in done.stderr
    assert "Traceback" not in done.stderr
