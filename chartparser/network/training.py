"""Training the span network with PyTorch.

The loss has three parts: that of the binarised tree among all binary trees over its words (a tree
CRF), that of each of its spans' labels, and that of each word's tag.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from itertools import cycle, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import cython_ext as kernels
from chartparser.arrays import Ints
from chartparser.network.checkpoints import Checkpoint
from chartparser.network.examples import Examples, Minibatch
from chartparser.network.exporting import exported, try_export
from chartparser.network.features import UNKNOWN_ROWS
from chartparser.network.graphs import Network
from chartparser.network.modules import Encoder, Labeller, Shape
from chartparser.pools import thread_count
from cython_ext import RARE_LABEL

if TYPE_CHECKING:
    from chartparser.network.pretrained import Pretrained
    from chartparser.treebank_model import Report

# With the first of SHAPES in its place, guided DOP gains 0.2 F1 and takes a sixth longer.
LONE_SHAPE = Shape(word=64, state=64, layers=1, span=48, label=32, dropout=0.12)
# Several networks take these in turn. They are about as fast and as good, but err differently.
SHAPES = (
    Shape(word=64, state=96, layers=1, span=64, label=48, dropout=0.15),
    Shape(word=64, state=64, layers=2, span=64, label=48, dropout=0.12),
)
WORDS_TO_READ = 3_000_000
# On top of a pretrained encoder.
TOP_SHAPE = Shape(word=32, state=160, layers=1, span=96, label=96, dropout=0.15)
WORDS_TO_FINE_TUNE = 2_000_000
TOP_RATE = 2e-3
FINE_TUNING_RATE = 2.5e-4  # for vectors of 384 units
EPOCH_RANGE = 2, 30
MAX_BATCH_WORDS = 600
MIN_STEPS_IN_EPOCH = 30  # a small treebank gets smaller batches
RATE = 5e-3
WARM_UP_STEPS = 100
WEIGHT_DECAY = 0.05


class Recipe(NamedTuple):
    """How one network is trained."""

    shape: Shape
    words_to_read: int  # over all epochs
    rate: float
    pretrained: "Pretrained | None" = None


def train_network(
    examples: Examples,
    members: int,
    seed: int,
    report: "Report",
    encoder: str = "",
    checkpoint: Checkpoint | None = None,
) -> Network:
    """Train some networks from different starts, on a GPU if there is one, and join them.

    With the name of a pretrained encoder, there is one network, which is built on that.
    """
    random, trained = np.random.default_rng(seed % 2**64), []
    with _repeatable(int(random.integers(2**62)), thread_count(None) if encoder else 1):
        if encoder:
            from chartparser.network.pretrained import Pretrained

            pretrained = Pretrained(encoder)
            with torch.random.fork_rng([]):  # now, so that a fault wastes no hours of training
                try_export(Encoder(TOP_SHAPE, 1, 1, pretrained), encoder)
            recipes = [Recipe(TOP_SHAPE, WORDS_TO_FINE_TUNE, TOP_RATE, pretrained)]
        else:
            shapes = islice(cycle(SHAPES), members) if members > 1 else [LONE_SHAPE]
            recipes = [Recipe(shape, WORDS_TO_READ, RATE) for shape in shapes]
        for number, recipe in enumerate(recipes, start=1):
            name = "span network" + f" {number} of {members}" * (len(recipes) > 1)
            trained.append(_trained(examples, recipe, random, name, report, checkpoint))
        graphs = exported(*zip(*trained, strict=True))
    pieces = own.pieces if (own := recipes[0].pretrained) else None
    return Network(*graphs, examples.feature_keys, examples.tags, examples.labels, pieces)


def _trained(
    examples: Examples,
    recipe: Recipe,
    random: np.random.Generator,
    name: str,
    report: "Report",
    checkpoint: Checkpoint | None,
) -> tuple[Encoder, Labeller]:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    sizes, pretrained = examples.lengths[examples.usable], recipe.pretrained
    word_count = int(sizes.sum())
    if pretrained:
        sizes = pretrained.splitter.sizes(examples.sentences(examples.usable))
    epochs = int(np.clip(round(recipe.words_to_read / word_count), *EPOCH_RANGE))
    batch_words = int(np.clip(word_count // MIN_STEPS_IN_EPOCH, 50, MAX_BATCH_WORDS))
    feature_count = len(UNKNOWN_ROWS) + len(examples.feature_keys)
    encoder = Encoder(recipe.shape, feature_count, len(examples.tags) + 1, pretrained)
    labeller = Labeller(recipe.shape, RARE_LABEL + 1 + len(examples.labels))
    both = nn.ModuleList([encoder, labeller]).to(device).train()
    optimiser, step, steps_done = _optimiser(both, recipe), 0, 0
    dense = [own for own in both.parameters() if own is not encoder.vectors]
    name += " on the GPU" * (device.type == "cuda")
    if checkpoint:
        steps_done = checkpoint.restore(_identity(examples, both, epochs), [both, optimiser])
    if steps_done:
        report(f"{name}: going on from step {steps_done:,} of an earlier run")
    for epoch in range(epochs):
        batches, missed, seen = examples.epoch(batch_words, sizes, random), 0.0, 0
        for number, trees in enumerate(batches):
            batch = examples.minibatch(trees, random)  # a step that is done still draws its numbers
            if (step := step + 1) <= steps_done:
                continue
            windows = pretrained.splitter.windows(examples.sentences(trees)) if pretrained else ()
            loss, errors = _loss(encoder, labeller, batch, windows, device)
            left = 1 - (epoch + number / len(batches)) / epochs
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * min(step / WARM_UP_STEPS, 1, 1.4 * left)
            optimiser.zero_grad()
            torch.autograd.backward(loss / batch_words)
            nn.utils.clip_grad_norm_(dense, 1, foreach=True)
            optimiser.step()
            missed, seen = missed + errors, seen + int(batch.lengths.sum())
            if checkpoint and checkpoint.save_if_due(step):
                report(f"{name}: {1 - left:.0%} done, and saved")
        if seen:
            report(f"{name}, epoch {epoch + 1} of {epochs}: {missed / seen:.1%} of spans missed")
    return encoder.cpu(), labeller.cpu()


def _optimiser(network: nn.Module, recipe: Recipe) -> torch.optim.AdamW:
    """Pretrained weights change more slowly than new ones, and the more so in a wide encoder."""
    old = [*recipe.pretrained.parameters()] if recipe.pretrained else []
    new = [own for own in network.parameters() if not any(own is other for other in old)]
    groups = [{"params": new, "peak": recipe.rate}]
    if recipe.pretrained:
        peak = min(FINE_TUNING_RATE * (384 / recipe.pretrained.size) ** 2, recipe.rate)
        groups.append({"params": old, "peak": peak})
    return torch.optim.AdamW(groups, 0, (0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)


def _identity(examples: Examples, network: nn.Module, epochs: int) -> bytes:
    """The first weights differ with the encoder and with the seed."""
    digest = sha256(examples.identity() + bytes([epochs]))
    for weights in network.parameters():
        digest.update(weights.numpy(force=True).tobytes())
    return digest.digest()


@contextmanager
def _repeatable(seed: int, threads: int) -> Iterator[None]:
    """The number of threads changes the sums. A small network would gain little from several."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # such numbers are very slow
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count())):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


def _loss(
    encoder: Encoder,
    labeller: Labeller,
    batch: Minibatch,
    windows: Sequence[Ints],
    device: torch.device,
) -> tuple[Tensor, float]:
    """A number with the gradient of the loss, and how many spans are expected to be wrong.

    The tree CRF's gradient for a span's score is the span's posterior, less 1 if it is in the tree.
    The chart computes those posteriors, so PyTorch need not follow it.
    """
    tensors = (torch.as_tensor(x).to(device) for x in (*batch, *windows))
    features, words, lengths, tags, spans, labels, *rest = tensors
    tag_scores, scores, positions = encoder(features, words, lengths, *rest)
    errors = kernels.binary_tree_posteriors(scores.numpy(force=True), batch.lengths)
    errors[*batch.spans.T] -= 1
    loss = (scores * torch.from_numpy(errors).to(device)).sum()
    loss += functional.cross_entropy(labeller(positions, spans), labels, reduction="sum")
    loss += functional.cross_entropy(tag_scores.flatten(0, 1), tags.flatten(), reduction="sum")
    return loss, -float(errors[*batch.spans.T].sum())
