"""The operators, and the models at the papers' sizes. Weights are random, as their values do not change the time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from vl3d_ros.bench import inputs
from vl3d_ros.bench.stand_ins import random_model, stand_in
from vl3d_ros.bench.timing import Bench, Item, Row, Timing
from vl3d_ros.geometry.farthest import farthest_points
from vl3d_ros.geometry.neighbours import ball_query, nearest, neighbour_max
from vl3d_ros.geometry.operators import reference_operators
from vl3d_ros.geometry.sampling import Points
from vl3d_ros.models.compressor_qa.decoding import GreedyDecoder
from vl3d_ros.models.detector.config import DetectorConfig
from vl3d_ros.models.detector.three_detr import ThreeDETR
from vl3d_ros.models.device import quick_dtype
from vl3d_ros.models.graphs import Graphed, map_tensors
from vl3d_ros.models.inference import Model, for_inference, inference
from vl3d_ros.models.liba.config import LibaConfig, VipConfig
from vl3d_ros.models.liba.liba import LIBA
from vl3d_ros.models.liba.sentences import Sentences
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.pretrained import HubModel
from vl3d_ros.models.text import Request
from vl3d_ros.schema import from_dict
from vl3d_training.recipe import load_recipe

DETR_MASKED = from_dict(DetectorConfig, load_recipe("paper/3detr").stages["detector"].model)
EDA_SIZED = replace(
    from_dict(LibaConfig, load_recipe("paper/liba_scanrefer").stages["liba"].model),
    text_encoder="FacebookAI/roberta-base",
    boxes="none",
)


def operators(bench: Bench) -> Iterator[Row]:
    clouds = [points.xyz for points in _points(bench, 50_000)]
    values = torch.randn(1, 4096, 128, device=bench.device)
    edges = [nearest(xyz[:, :4096], xyz[:, :4096], 16) for xyz in clouds]
    cases: dict[str, tuple[Callable[[Tensor], Tensor], list[Tensor]]] = {
        "Farthest points, 2,048 of 50,000": (lambda xyz: farthest_points(xyz, 2048), clouds),
        "Ball query, 2,048 of 50,000": (lambda xyz: ball_query(xyz[:, :2048], xyz, 0.2, 64), clouds),
        "16 nearest among 4,096": (lambda xyz: nearest(xyz[:, :4096], xyz[:, :4096], 16), clouds),
        "Neighbour maximum, 4,096 x 16 x 128": (lambda index: neighbour_max(values, index), edges),
    }
    for name, (call, given) in cases.items():
        timing = bench.measure(call, given)
        with reference_operators():
            baseline = bench.measure(call, given)
        yield Row(name, timing, baseline)


def detector(bench: Bench) -> Iterator[Row]:
    def prepare(model: ThreeDETR) -> Callable[[Points], object]:
        return Graphed(model.detect)

    yield _compare(bench, "3DETR-masked, 40,000 points", ThreeDETR(DETR_MASKED), prepare, _points(bench, 40_000))


def liba(bench: Bench) -> Iterator[Row]:
    def prepare(model: LIBA) -> Callable[[tuple[Points, Sentences]], object]:
        nothing = Labelled.empty(1, bench.device)
        graphed = Graphed(lambda points, sentences: model(model.pointnet(points), nothing, sentences).layers[-1])
        return lambda pair: graphed(*pair)

    model = LIBA(eda_sized(bench, llm=True))
    texts = [" ".join(text.split()[:22]) for text in inputs.LONG]
    sentences = [_to(bench, model.read([Request.of(text, None, ())])) for text in texts]
    given = list(zip(_points(bench, 50_000), sentences, strict=False))
    yield _compare(bench, "LIBA at EDA's sizes with a 135M LLM, 50,000 points", model, prepare, given)


def decoding(bench: Bench) -> Iterator[Row]:
    """A CPU gets the small shape: the large one takes it minutes."""
    name, tokens = "google/flan-t5-xl" if bench.device.type == "cuda" else "google/flan-t5-small", 32
    model = random_model(name, bench.device)
    model.config.eos_token_id = model.generation_config.eos_token_id = None
    prompts = torch.randn(4, 1, 64, model.config.d_model, device=bench.device).unbind()
    mask = torch.ones(1, 64, dtype=torch.int64, device=bench.device)
    timing = bench.measure(partial(GreedyDecoder(model), attention_mask=mask, max_new_tokens=tokens), prompts)
    static = bench.measure(partial(_with_static_cache, model, mask, tokens), prompts, warm_all=True)
    yield Row("Our decoder, against transformers' static cache", timing, static)
    with reference_operators():
        plain = GreedyDecoder(model.float())
        baseline = bench.measure(partial(plain, attention_mask=mask, max_new_tokens=tokens), prompts)
    rates = [f"{1000 * tokens / each.median:.0f}" for each in (timing, baseline)]
    note = f"{rates[0]} tokens/s against {rates[1]}, with the encoder's pass over 64 tokens"
    yield Row(f"{tokens} tokens at the shape of {name}", timing, baseline, note)


def _with_static_cache(model: HubModel, mask: Tensor, tokens: int, prompt: Tensor) -> None:
    """What the decoder's own kernels have to beat. On a GPU, `generate` runs this under `torch.compile`."""
    options = {"max_new_tokens": tokens, "do_sample": False, "cache_implementation": "static"}
    model.generate(inputs_embeds=prompt.to(model.dtype), attention_mask=mask, **options)


def eda_sized(bench: Bench, llm: bool) -> LibaConfig:
    vip_llm = VipConfig(stand_in(VipConfig.model, bench), layers=None) if llm else None
    return replace(EDA_SIZED, text_encoder=stand_in(EDA_SIZED.text_encoder, bench), vip_llm=vip_llm)


def _compare(
    bench: Bench, name: str, model: Model, prepare: Callable[[Model], Callable[[Item], object]], given: Sequence[Item]
) -> Row:
    def measure(model: Model) -> Timing:
        dtype = quick_dtype(bench.device)
        call = prepare(for_inference(model, bench.device, dtype))
        with inference(bench.device, dtype):
            return bench.measure(call, given)

    timing = measure(deepcopy(model))
    with reference_operators():
        return Row(name, timing, measure(model))


def _points(bench: Bench, count: int) -> list[Points]:
    clouds = inputs.rooms(bench.seed, count)
    return [_to(bench, Points(torch.from_numpy(cloud.xyz)[None], torch.rand(1, count, 4))) for cloud in clouds]


def _to(bench: Bench, value: Item) -> Item:
    return map_tensors(lambda tensor: tensor.to(bench.device), value)
