import io
import json
import struct
import zipfile
from contextlib import closing

import pytest
import tiny_models
import torch
from PIL import Image

from vl3d_ros import InputError, ModelError
from vl3d_training.data_engine import prompts
from vl3d_training.data_engine.chat import ChatModel, Prompt
from vl3d_training.data_engine.engine import DataEngine
from vl3d_training.data_engine.journal import Journal
from vl3d_training.data_engine.statistics import Statistics
from vl3d_training.data_engine.views import sample_views
from vl3d_training.datasets.annotations import load_pairs


def jpeg(shade):
    stream = io.BytesIO()
    Image.new("RGB", (32, 24), (shade, shade, shade)).save(stream, "JPEG")
    return stream.getvalue()


@pytest.fixture
def scan(tmp_path):
    folder = tmp_path / "scene0001_00"
    folder.mkdir()
    for number in range(12):
        (folder / f"{number}.jpg").write_bytes(jpeg(20 * number))
        (folder / f"{number}.depth.png").write_bytes(b"")
    return folder


@pytest.mark.parametrize("form", ["images", "sens", "zip"])
def test_views_are_spread_evenly_over_each_kind_of_recording(scan, tmp_path, form):
    frames = [jpeg(20 * number) for number in range(12)]
    if form == "sens":
        head = struct.pack("<IQ3s256x2i4IfQ", 4, 3, b"cam", 2, 1, 32, 24, 32, 24, 1000, 12)
        body = b"".join(struct.pack("<80x2Q", len(frame), 5) + frame + b"depth" for frame in frames)
        (tmp_path / "scan.sens").write_bytes(head + body)
    if form == "zip":
        with zipfile.ZipFile(tmp_path / "sequence.zip", "w") as archive:
            for number, frame in enumerate(frames):
                archive.writestr(f"frame-{number:06}.color.jpg", frame)
    images = [view.image() for view in sample_views(scan if form == "images" else tmp_path, 3)]
    assert [image.getpixel((0, 0))[0] for image in images] == [40, 120, 200]
    assert images[0].size == ((24, 32) if form == "zip" else (32, 24))


def test_a_folder_without_sound_photographs_is_named(scan, tmp_path):
    with pytest.raises(InputError, match="holds no photographs"):
        sample_views(tmp_path, 3)
    (scan / "6.jpg").write_bytes(b"not an image")
    with pytest.raises(InputError, match=r"6\.jpg"):
        sample_views(scan, 1)[0].image()


class Scripted:
    """Plays both models. It invents a piano and a colour, and disbelieves both."""

    name, temperature = "scripted", 0

    def __init__(self, batches=1000):
        self.batches, self.asked = batches, 0

    def unload(self):
        pass

    def write(self, batch, max_tokens):
        self.batches -= 1
        if self.batches < 0:
            raise KeyboardInterrupt
        self.asked += len(batch)
        return [self.reply(prompt) for prompt in batch]

    def reply(self, prompt):
        task = prompt.turns[-1]
        if prompt.view or "Describe" in task:
            return "A sofa stands here. It is beside a piano. And the token limit cuts this"
        if prompt.opening:
            return f"{prompt.opening} sofa?"
        return "The sofa." if "Name one" in task else "It is mauve." if "color" in task else "By the wall."

    def agree(self, batch):
        return [0.1 if "piano" in prompt.turns[0] or "mauve" in prompt.turns[0] else 0.9 for prompt in batch]


def annotate(scan, model, journal):
    with closing(Journal(journal, batch_size=2, seed=0)) as opened:
        engine = DataEngine(model, model, opened)
        return engine, engine.run(sample_views(scan, 3))


def test_unsupported_claims_are_dropped_with_the_turns_that_follow_them(scan, tmp_path):
    engine, pairs = annotate(scan, Scripted(), tmp_path / "journal")
    statistics = Statistics.of(pairs, str.split)
    assert statistics.written == {"question": 5, "dialogue": 2, "dense_caption": 1, "scene_caption": 1}
    assert statistics.kept == {"question": 4, "dialogue": 0, "dense_caption": 1, "scene_caption": 1}
    assert statistics.answer_tokens == {3: 4, 4: 2}
    assert [len(pair.history) for pair in pairs if pair.task == "dialogue"] == [1, 2]
    (tmp_path / "pairs.jsonl").write_text("\n".join(json.dumps(engine.record(pair)) for pair in pairs if pair.kept))
    entries = load_pairs(tmp_path / "pairs.jsonl")
    assert {entry.item.answers for entry in entries} == {("By the wall.",), ("A sofa stands here.",)}
    assert all(entry.scan == scan.name and "model_labelled" in entry.item.tags for entry in entries)


def test_an_interrupted_run_asks_only_what_is_left(scan, tmp_path):
    whole, first, second = Scripted(), Scripted(batches=4), Scripted()
    expected = annotate(scan, whole, tmp_path / "whole")[1]
    with pytest.raises(KeyboardInterrupt):
        annotate(scan, first, tmp_path / "broken")
    assert annotate(scan, second, tmp_path / "broken")[1] == expected
    assert first.asked and first.asked + second.asked == whole.asked


def test_llava_and_vicuna_style_models_answer_alike_alone_and_in_batches(vl3d, scan, tmp_path):
    names = tiny_models.llava(tmp_path / "llava"), tiny_models.llama(tmp_path / "llama")
    viewer, writer = (ChatModel(name, name == names[0], torch.device("cpu"), 0) for name in names)
    dark, bright = sample_views(scan, 2)
    checks = [prompts.check(dark, "A bed."), prompts.check(bright, "A bed."), prompts.check(dark, "An <image> of it.")]
    beliefs = viewer.agree(checks)
    assert beliefs == pytest.approx([viewer.agree([check])[0] for check in checks], abs=1e-4)
    assert beliefs[0] != beliefs[1]
    requests = [Prompt(("Hello",), opening="Where"), prompts.main_object("A table.")]
    assert writer.write(requests, 5) == [writer.write([request], 5)[0] for request in requests]
    with pytest.raises(ModelError, match="does not take images"):
        ChatModel(names[1], True, torch.device("cpu"), 0)

    options = ["--image-model", names[0], "--language-model", names[1], "--tokenizer", names[1], "--views", "1"]
    vl3d("annotate", scan, "--out", tmp_path / "out", *options)
    assert {"pairs.jsonl", "statistics.json", "statistics.png"} <= {path.name for path in (tmp_path / "out").iterdir()}
