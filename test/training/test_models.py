"""The three models at small sizes, with random language models."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
import tiny_models
import torch
import transformers as hf

from vl3d_ros import ModelError
from vl3d_ros.geometry.sampling import SamplingConfig
from vl3d_ros.models import checkpoint
from vl3d_ros.models.compressor_qa.config import AnswererConfig
from vl3d_ros.models.compressor_qa.query_fusion import QueryFusion
from vl3d_ros.models.compressor_qa.three_ur_llm import SceneFeatures, ThreeURLLM
from vl3d_ros.models.detector.config import DetectorConfig
from vl3d_ros.models.detector.outputs import Objects
from vl3d_ros.models.detector.three_detr import ThreeDETR
from vl3d_ros.models.graphs import map_tensors
from vl3d_ros.models.liba.config import LibaConfig, VipConfig
from vl3d_ros.models.liba.liba import LIBA
from vl3d_ros.models.liba.text_encoder import TextEncoder
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.point_layers import AbstractionConfig as Block
from vl3d_ros.models.text import MOST_PHRASES, Request, tokenise
from vl3d_ros.models.tokenizer import Tokenizer
from vl3d_ros.requests import Viewer
from vl3d_training.augment import augment
from vl3d_training.batches import Clouds
from vl3d_training.kinds import KINDS
from vl3d_training.recipe import Stage
from vl3d_training.synth.rooms import generate_room
from vl3d_training.tasks.answering import Answering
from vl3d_training.tasks.detecting import Detecting
from vl3d_training.tasks.grounding import Grounding
from vl3d_training.tasks.simulation import mislabelled

DETECTOR = DetectorConfig(
    KINDS,
    SamplingConfig("voxel", 1024, 256),
    abstraction=Block(256, 0.5, 8, (32,)),
    downsampling=Block(64, 1.0, 8, (32,)),
    mask_radii=(1.5, None),
    heads=2,
    queries=24,
    objects=16,
)
PLAIN_DETECTOR = replace(DETECTOR, sampling=SamplingConfig("farthest", 1024, 256), dense=None, downsample_after=1)
PAPERS_ANSWERER = dict.fromkeys(("colour", "classes", "distinct", "position", "encoded_text"), False)
TEXTS = ["the chair by the window", "facing the door, a red lamp on the left of the bed that is near the wall"]


@pytest.fixture(scope="module")
def rooms():
    return [augment(generate_room(s, "bedroom"), None, 3000, np.random.default_rng(0)) for s in (1, 2)]


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    folder, words = tmp_path_factory.mktemp("hub"), tiny_models.tokenizer("$A </s>")
    sizes = {"vocab_size": len(words), **tiny_models.LAYERS, "num_hidden_layers": 4, "pad_token_id": 0}
    relative = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_biased_input": False}
    t5 = hf.T5Config(
        vocab_size=len(words), d_model=32, d_kv=16, d_ff=32, num_layers=1, num_heads=2, decoder_start_token_id=0
    )
    torch.manual_seed(0)
    models = {
        "bert": hf.BertModel(hf.BertConfig(**sizes)),
        "roberta": hf.RobertaModel(hf.RobertaConfig(**sizes)),
        "deberta": hf.DebertaV2Model(hf.DebertaV2Config(**sizes, **relative)),
        "t5": hf.T5ForConditionalGeneration(t5),
    }
    saved = {name: tiny_models.save(folder / name, model, words) for name, model in models.items()}
    return saved | {"llama": tiny_models.llama(folder / "llama")}


def stirred(model):
    """Heads and gates start at zero, which would hide the modules before them."""
    torch.manual_seed(1)
    for parameter in model.parameters():
        if parameter.requires_grad and not parameter.any():
            parameter.data.normal_(0, 0.05)
    return model.eval()


def detector(config=DETECTOR):
    torch.manual_seed(0)
    return stirred(ThreeDETR(config))


def grounder(hub, **changes):
    blocks = tuple(Block(count, 128 / count, 8, (32,)) for count in (128, 64, 32, 16))
    vip = VipConfig(hub["llama"], None, 2, 2)
    config = LibaConfig(hub["deberta"], 256, True, SamplingConfig("voxel", 512, 128), blocks, 32, 2, 32, vip_llm=vip)
    return stirred(LIBA(replace(config, decoder_layers=2, queries=24, **changes)))


def answerer(hub, **changes):
    config = AnswererConfig(32, hub["t5"], width=32, heads=2, hidden=32, layers=2, queries=4, object_layers=1)
    return stirred(ThreeURLLM(replace(config, **changes)))


@torch.no_grad()
def outputs(model, rooms, texts):
    """What a model makes of each room with its text."""
    points = Clouds.of(rooms).points()
    if isinstance(model, ThreeDETR):
        found = model.detect(points).objects
        return found.boxes, found.scores, found.classes
    detection = detector().detect(points)
    found = model.objects_of(detection) if isinstance(model, ThreeURLLM) else detection.objects
    match = found.classes[..., :MOST_PHRASES]
    objects = Labelled(found.boxes, found.scores, found.colours, found.classes, model.embed_labels(KINDS), match)
    said = model.read([Request.of(text, Viewer.at(1, 0, 1) if "left" in text else None, ()) for text in texts])
    if isinstance(model, LIBA):
        output = model(model.pointnet(points), objects, said)
        return output.layers[-1].boxes, output.layers[-1].roles, output.verdict
    prefix = model(SceneFeatures.of(detection, model.config), objects, said).prefix
    answers = tokenise(model.read.tokenizer, ["two"] * len(texts), 8)
    return prefix, model.language_model.loss(prefix, said.tokens, answers)


BUILDERS = {
    "starter detector": lambda hub: detector(),
    "plain 3DETR": lambda hub: detector(PLAIN_DETECTOR),
    "starter LIBA": grounder,
    "two-stage LIBA": lambda hub: grounder(hub, boxes="stream", relative_geometry=False),
    "single-stage LIBA": lambda hub: grounder(hub, boxes="none"),
    "LIBA without its modules": lambda hub: grounder(hub, dba=False, lcom=False, vip_llm=None, lsgk=False),
    "starter 3UR-LLM": answerer,
    "the paper's 3UR-LLM": lambda hub: answerer(hub, object_layers=0, **PAPERS_ANSWERER),
}


@pytest.fixture(params=BUILDERS)
def model(request, hub):
    return BUILDERS[request.param](hub)


def test_every_module_receives_gradient_and_no_hub_model_does(model, rooms):
    stage = Stage("grounder", ("rooms",), detector="any", steps=1, texts=16)
    if isinstance(model, ThreeDETR):
        task = Detecting(model, Detecting.WEIGHTS)
    elif isinstance(model, LIBA):
        task = Grounding(model, detector(), stage)
    else:
        task = Answering(model, detector(), stage, Answering.WEIGHTS)
    for seed in range(4):  # A batch holds texts of one length, and the shortest name no relation.
        losses, _ = task.train()(task.collate(rooms, random.Random(seed)))
        sum(losses.values()).backward()
    own = checkpoint.own_tensors(model)
    for name, parameter in model.named_parameters():
        if name not in own:
            assert parameter.grad is None, name
        elif name.startswith("decoder.to_self.0.") and model.config.dense is None:
            continue  # 3DETR's queries start at zero, so its first self-attention has nothing to mix.
        elif parameter.ndim != 1 or not name.endswith("bias"):  # A softmax ignores some biases.
            assert parameter.grad is not None and parameter.grad.isfinite().all() and parameter.grad.any(), name


def test_a_batch_equals_its_samples_run_singly(model, rooms):
    together = outputs(model, rooms, TEXTS)
    for index in range(2):
        alone = outputs(model, rooms[index : index + 1], TEXTS[index : index + 1])
        torch.testing.assert_close(alone, map_tensors(lambda t, i=index: t[i : i + 1], together), atol=2e-3, rtol=1e-3)


def test_a_saved_checkpoint_reproduces_its_outputs(model, rooms, tmp_path):
    checkpoint.save(model, tmp_path / "model")
    (stored,) = checkpoint.find(tmp_path / "model").values()
    assert not any("word_embeddings" in name or "embed_tokens" in name for name in stored.tensors())
    torch.testing.assert_close(outputs(stored.build(), rooms, TEXTS), outputs(model, rooms, TEXTS), atol=0, rtol=0)


def test_merging_lora_changes_nothing(hub, rooms):
    model = grounder(hub)
    before = outputs(model, rooms, TEXTS)
    model.llm_hqs.vip_llm.merge_lora()
    assert not any("lora" in name for name in model.state_dict())
    torch.testing.assert_close(outputs(model, rooms, TEXTS), before, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["bert", "roberta", "deberta"])
def test_the_text_encoder_in_four_blocks_equals_the_whole(hub, name):
    encoder, tokens = TextEncoder(hub[name]), tokenise(Tokenizer.of(hub[name]), TEXTS, 256)
    hidden = encoder.embed(tokens)
    for block in range(4):
        hidden = encoder.block(block, hidden, tokens.mask)
    whole = encoder.model(tokens.ids, attention_mask=tokens.mask.long()).last_hidden_state
    torch.testing.assert_close(hidden[tokens.mask], whole[tokens.mask], atol=1e-5, rtol=1e-4)


def test_query_fusion_ranks_each_sample_by_its_own_scores():
    fusion, objects = QueryFusion(4), torch.randn(2, 3, 4)
    fused = fusion(torch.zeros(2, 2, 4), objects, torch.tensor([[0.9, 0.1, 0.5], [0.1, 0.9, 0.2]]))
    torch.testing.assert_close(fused, fusion.projection(torch.stack([objects[0, [0, 2]], objects[1, [1, 2]]])))


def test_mislabelling_gives_a_share_of_objects_a_lookalikes_class_or_none():
    torch.manual_seed(0)
    kinds, classes = torch.arange(4).expand(300, -1), ("cup", "bottle", "bed", "sofa", "object")
    boxes = torch.tensor([0.1, 0.12, 2.0, 1.9])[:, None].expand(300, 4, 6)
    beliefs = torch.nn.functional.one_hot(kinds, 5).float()
    found = mislabelled(Objects(boxes, torch.ones(300, 4), beliefs, boxes[..., :4], boxes), classes, 0.2).classes
    torch.testing.assert_close(found.sum(-1), torch.ones(300, 4))
    wrong = found.argmax(-1) != kinds
    assert wrong.float().mean() == pytest.approx(0.2, abs=0.05)
    pairs = set(zip(kinds[wrong].tolist(), found.argmax(-1)[wrong].tolist(), strict=True))
    assert pairs == {(0, 1), (1, 0), (2, 3), (3, 2), *((kind, 4) for kind in range(4))}


def test_quotation_marks_are_not_read_but_apostrophes_are():
    text = "What's on 'the smallest box', or on \u201cthe child's bed\u201d?"
    assert Request.of(text, None, ()).text == "what's on the smallest box, or on the child's bed?"


def edit_config(folder, change):
    stored = json.loads((folder / "config.json").read_text())
    change(stored)
    (folder / "config.json").write_text(json.dumps(stored))


def edit_weights(folder, change):
    (folder / "model.safetensors").write_bytes(change((folder / "model.safetensors").read_bytes()))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: edit_weights(f, lambda data: data[:1000]), "checksum"),
        (lambda f: edit_weights(f, lambda data: data[:-1] + bytes([data[-1] ^ 1])), "checksum"),
        (lambda f: (f / "model.safetensors").unlink(), "No such file"),
        (lambda f: (f / "config.json").write_text("{"), "config.json is damaged"),
        (lambda f: edit_config(f, lambda c: c.update(format_version=3)), "format version is 3"),
        (lambda f: edit_config(f, lambda c: c.update(architecture="resnet")), "resnet"),
        (lambda f: edit_config(f, lambda c: c["config"].update(encoder_hidden=8)), "does not fit its config"),
    ],
)
def test_a_damaged_checkpoint_is_refused_with_its_cause(tmp_path, damage, message):
    checkpoint.save(detector(), tmp_path / "model")
    damage(tmp_path / "model")
    with pytest.raises(ModelError, match=message):
        checkpoint.find(tmp_path / "model")["detector"].build()


def test_no_box_scores_higher_than_its_fit_to_the_kind_meant(hub, rooms):
    model, seen = grounder(hub), []
    model.cross_decoder.roles[-1].bias.data += 10
    model.llm_hqs.register_forward_hook(lambda _, __, selection: seen.append(selection))
    target = outputs(model, rooms, TEXTS)[1][..., 0]
    real = target > -30
    torch.testing.assert_close(target[real], seen[0].fit(target.shape[1])[real], atol=1e-3, rtol=1e-3)
