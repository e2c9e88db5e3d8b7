import pytest
import torch
from torch.nn import functional

from vl3d_ros import Cloud
from vl3d_ros.engine import Engine
from vl3d_ros.geometry.sampling import SamplingConfig
from vl3d_ros.models.compressor_qa.frozen_causal_lm import frozen_language_model
from vl3d_ros.models.mask3d.config import Mask3DConfig
from vl3d_ros.models.mask3d.mask3d import Mask3D, mask_boxes
from vl3d_ros.models.mask3d.sparse import Grid, SparseConv, SparseDown, SparseUp
from vl3d_ros.models.text import tokenise
from vl3d_ros.models.tokenizer import Tokenizer
from vl3d_training.losses.segmentation import mask_loss
from vl3d_training.tasks.segmenting import Segmenting


@pytest.fixture
def grid():
    torch.manual_seed(0)
    return Grid.of_points(torch.rand(2, 90, 3) * 6, 1.0)[0]


def dense(features, grid, side):
    sample, x, y, z = (grid.cells % 8).T
    return (
        features.new_zeros(2, side, side, side, features.shape[1]).index_put((sample, x, y, z), features).movedim(4, 1)
    )


def at(volume, grid):
    sample, x, y, z = (grid.cells % 8).T
    return volume[sample, :, x, y, z]


def test_the_sparse_convolution_and_its_gradients_equal_a_dense_one(grid):
    layer, features = SparseConv(3, 5), torch.randn(len(grid), 3, requires_grad=True)
    kernel = layer.weight.permute(2, 1, 0).unflatten(2, (3, 3, 3))
    ours, theirs = layer(features, grid), at(functional.conv3d(dense(features, grid, 6), kernel, padding=1), grid)
    torch.testing.assert_close(ours, theirs)
    gradients = [torch.autograd.grad(out.sin().sum(), (features, layer.weight)) for out in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_down_and_up_equal_strided_convolutions(grid):
    (coarse, slots), features = grid.coarser(), torch.randn(len(grid), 3)
    down, up = SparseDown(3, 5), SparseUp(5, 4)
    lower = down(features, slots, coarse)
    kernel = down.linear.weight.view(5, 2, 2, 2, 3).movedim(4, 1)
    torch.testing.assert_close(lower, at(functional.conv3d(dense(features, grid, 6), kernel, stride=2), coarse))
    kernel = up.linear.weight.view(2, 2, 2, 4, 5).permute(4, 3, 0, 1, 2)
    theirs = functional.conv_transpose3d(dense(lower, coarse, 3), kernel, stride=2)
    torch.testing.assert_close(up(lower, slots), at(theirs, grid))


@pytest.mark.parametrize(("count", "side"), [(1, 1), (50, 4), (20_000, 25)])
def test_the_engine_perceives_any_cloud_with_it(count, side):
    torch.manual_seed(0)
    sizes = {"widths": (8,) * 4, "depths": (1,) * 4, "level_tokens": (16, 32), "width": 16, "hidden": 16, "objects": 4}
    model = Mask3D(Mask3DConfig(("chair",), SamplingConfig("farthest", 256, 8), voxel=0.2, **sizes))
    cloud = Cloud((torch.rand(count, 3) * torch.tensor([side, side, 2])).numpy())
    scene = Engine(model, None, None, torch.device("cpu")).perceive(cloud, aligned=True)  # Or it would be no room.
    assert scene.map and bool(scene.detected.tiles) == (side > 10)
    assert all(len(scene.points(item.candidate())) for item in scene.map)


def test_a_box_ignores_stray_points_and_survives_an_empty_mask():
    cube = torch.cartesian_prod(*[torch.linspace(1, 2, 6)] * 3)
    xyz = torch.cat([cube, torch.tensor([[6.0, 1, 1]])])[None]
    boxes = mask_boxes(torch.tensor([[True], [False]]).expand(1, 2, 217), xyz)
    assert boxes[0, 0].tolist() == pytest.approx([1.5, 1.5, 1.5, 1, 1, 1]) and boxes.isfinite().all()


def test_the_mask_loss_vanishes_for_the_truth_in_any_order():
    true_masks, classes = torch.tensor([[[1.0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]]]), torch.tensor([[0, 1, -1]])
    masks, logits = 40 * true_masks.flip(1) - 20, 20 * torch.eye(3).flip(0)[None]
    assert max(mask_loss(masks, logits, true_masks, classes, Segmenting.WEIGHTS).values()) < 1e-4
    assert min(mask_loss(-masks, -logits, true_masks, classes, Segmenting.WEIGHTS).values()) > 0.1


def test_the_decoder_only_model_scores_and_writes_as_transformers_does(stand_ins):
    words = Tokenizer.of(stand_ins["llama"])
    model = frozen_language_model(stand_ins["llama"], words)
    torch.manual_seed(1)
    prefix, questions, answers = torch.randn(2, 3, 32), ["how many chairs are there", "what"], ["two", "a table"]
    losses = model.loss(prefix, tokenise(words, questions, 64), tokenise(words, answers, 64, pad_to=4))
    for row, (question, answer) in enumerate(zip(questions, answers, strict=True)):
        asked, wanted = (words.ids(text) for text in (question, answer))
        table = model.table.weight
        prompt = torch.cat([table[[words.start]], prefix[row], table[asked], table[model.cue]])[None]
        labels = torch.tensor([[-100] * prompt.shape[1] + wanted + [words.end]])
        whole = torch.cat([prompt, table[labels[:, prompt.shape[1] :]]], 1)
        expected = model.model(inputs_embeds=whole, labels=labels).loss * (len(wanted) + 1)
        torch.testing.assert_close(losses[row].sum(), expected)
        likeliest = model.model(inputs_embeds=prompt).logits[0, -1].argmax()
        assert model.generate(prefix[row, None], tokenise(words, [question], 64), 5)[0] == likeliest
