"""Span networks on a pretrained encoder. The encoders here are tiny, with random weights."""

import shutil
import subprocess
import sys
from dataclasses import replace
from string import ascii_lowercase

import numpy as np
import onnx
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper, numpy_helper
from pytest import approx
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

import dop
import dopkit as package
import pcfg
import treebanks
from chartparser.counts import count_trees
from chartparser.network import checkpoints, training
from chartparser.network.examples import Examples
from chartparser.network.exporting import exported
from chartparser.network.graphs import Graph
from chartparser.network.modules import Encoder, Labeller
from chartparser.network.pieces import MAX_PIECES_IN_WORD, Pieces, Splitter
from chartparser.network.pretrained import Pretrained
from chartparser.network.quantising import quantised
from chartparser.treebank_model import binarised
from treebanks import InputError, download

VOCABULARY = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *ascii_lowercase]
VOCABULARY += [f"##{letter}" for letter in ascii_lowercase]
START, END = 0, 2


def tokenizer():
    own = Tokenizer(models.WordPiece({x: n for n, x in enumerate(VOCABULARY)}))
    own.normalizer, own.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.Whitespace()
    own.post_processor = processors.BertProcessing(("[SEP]", END), ("[CLS]", START))
    own.add_special_tokens(VOCABULARY[:4])
    return own


def splitter(window):
    return Splitter(Pieces(np.frombuffer(tokenizer().to_str().encode(), np.int8), window))


def save_encoder(folder, kind="bert", **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(VOCABULARY),
        hidden_size=16,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=24,
        pad_token_id=1,
        **{"num_hidden_layers": 1} | settings,
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer()).save_pretrained(folder)
    return folder


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    monkeypatch.setenv(download.CACHE_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setattr(training, "EPOCH_RANGE", (2, 2))
    monkeypatch.setattr(training, "thread_count", lambda _: 1)  # other tests have the other cores
    return save_encoder(tmp_path / "encoder")


WORDS = st.text(ascii_lowercase, min_size=1, max_size=12)


@given(
    st.lists(st.lists(WORDS, min_size=1, max_size=12), min_size=1, max_size=3), st.integers(2, 20)
)
def test_each_word_is_found_in_a_window(sentences, window):
    pieces, is_piece, ends = splitter(window).windows(sentences)
    assert pieces.shape[1] <= window + 2
    assert is_piece.ravel()[ends].all()
    for words, own in zip(sentences, pieces.ravel()[ends].transpose(1, 0, 2), strict=True):
        assert (own[0] == START).all()
        assert (own[len(words) + 1 :] == END).all()
        found = [[VOCABULARY[x][-1] for x in pair] for pair in own[1 : len(words) + 1]]
        assert found == [[word[0], word[-1]] for word in words]


def test_a_training_batch_has_sentences_with_about_as_many_pieces():
    trees = [treebanks.from_brackets(f"(S (X {x}) (X {x}))") for x in ["a", "abcdef"] * 20]
    examples = Examples(*count_trees(binarised(trees, False)))
    sizes = splitter(100).sizes(examples.sentences(examples.usable))
    batches = examples.epoch(20, sizes, np.random.default_rng(0))
    assert set(sizes) == {2, 12}
    assert sum(len(set(sizes[batch])) > 1 for batch in batches) <= 1 < len(batches)


def test_a_piece_is_read_with_context_on_both_sides():
    pieces, _, ends = splitter(8).windows([["a"] * 50])
    places = ends[3:-3, 0, 0] % pieces.shape[1]
    assert (places.min(), places.max()) == (3, 6)


@given(st.lists(st.text(min_size=1) | st.sampled_from(VOCABULARY[:3]), min_size=1, max_size=5))
def test_any_word_has_a_few_pieces_and_none_is_a_mark(words):
    (pieces,), _, _ = splitter(100).windows([words])
    assert len(words) <= len(pieces) - 2 <= MAX_PIECES_IN_WORD * len(words)
    assert START not in pieces[1:]


@pytest.mark.parametrize(
    ("kind", "settings", "linear_layers"),
    [
        ("bert", {}, 6),
        ("roberta", {}, 6),
        ("albert", {"num_hidden_layers": 2}, 13),  # its blocks share their weights
        ("deberta", {"position_biased_input": False}, 4),
    ],
)
def test_the_graph_computes_what_the_module_does_on_other_shapes(
    kind, settings, linear_layers, tmp_path
):
    pretrained = Pretrained(str(save_encoder(tmp_path, kind, **settings)))
    module = Encoder(training.TOP_SHAPE, 9, 3, pretrained)
    torch.nn.init.normal_(module.starts.weight)
    graph, _ = exported([module], [Labeller(training.TOP_SHAPE, 4)])
    inputs = {
        "features": np.zeros((1, 7), np.int64),
        "words": np.zeros((11, 3), np.int64),
        "lengths": np.array([9, 1, 2]),
        **pretrained.splitter.windows([["owls"] * 9, ["a"], ["voles", "hide"]])._asdict(),
    }
    (scores,) = Graph(graph).run({"scores": (3, 10, 10)}, **inputs)
    wanted = module.eval()(*map(torch.as_tensor, inputs.values()))[1]
    assert scores == approx(wanted.numpy(force=True), abs=1e-2)
    operations = [node.op_type for node in onnx.load_from_string(graph.tobytes()).graph.node]
    assert operations.count("MatMulInteger") == linear_layers


def test_integer_products_are_near_the_real_ones_and_never_overflow():
    random = np.random.default_rng(0)
    weights = np.c_[np.ones(64), np.zeros(64), random.normal(size=(64, 3)) * [1e-3, 1, 1e3]]
    vectors = np.c_[np.ones(64), np.zeros(64), random.normal(size=(64, 3)) * [1e-3, 1, 1e3]].T
    ends = [[helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, None)] for x in "xy"]
    product = helper.make_node("MatMul", ["x", "w"], ["y"], "/inside/product")
    graph = helper.make_graph(
        [product], "g", *ends, [numpy_helper.from_array(np.float32(weights), "w")]
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    serialised = quantised(np.frombuffer(model.SerializeToString(), np.int8), "/inside/")
    (found,) = Graph(serialised).run({"y": (5, 5)}, x=np.float32(vectors))
    sizes = np.outer(np.linalg.norm(vectors, axis=1), np.linalg.norm(weights, axis=0))
    errors = abs(found - vectors @ weights) / (sizes + 1e-9)
    assert 1e-5 < errors.max() < 0.01


def test_the_file_parses_without_the_encoder_or_pytorch(encoder, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "EPOCH_RANGE", (8, 8))
    model = pcfg.train(sample[:280], encoder=encoder)
    golds = sample[280:]
    texts = [own.leaves() for own in golds]
    parses = [*package.parse_all(model, texts)]
    assert treebanks.evaluate(golds, [own.tree for own in parses]).f1 > 80
    together = package.parse_all(model, texts[:20], package.Options(posteriors=True))
    assert [model.parse(own, posteriors=True) for own in texts[:20]] == [*together]
    assert model.parse("I need a seat and " * 20).status == "ok"
    model.save(tmp_path / "m")
    shutil.rmtree(encoder)
    script = (
        "import sys; sys.modules.update(dict.fromkeys(sys.argv[1].split()));"
        "import dopkit; print(dopkit.load(sys.argv[2]).parse(sys.argv[3:]))"
    )
    works, fails = (
        subprocess.run(
            [sys.executable, "-c", script, x, tmp_path / "m", *texts[0]],
            capture_output=True,
            text=True,
        )
        for x in ("torch transformers", "tokenizers")
    )
    assert works.stdout == f"{parses[0]}\n", works.stderr
    assert "pip install tokenizers" in fails.stderr
    guide = model.pcfg.guide
    broken = replace(guide.network, pieces=Pieces(np.zeros(5, np.int8), 8))
    with pytest.raises(ValueError, match="tokenizer cannot be loaded"):
        model.with_guide(replace(guide, network=broken))


@pytest.mark.parametrize(
    "train", [dop.train, pcfg.train_latent, pcfg.train_lexicalised, package.train_ensemble]
)
def test_every_kind_of_model_takes_one(train, encoder, sample, monkeypatch):
    monkeypatch.setattr(training, "MIN_STEPS_IN_EPOCH", 2)
    model = train(sample[:20], encoder=encoder)
    assert model.pcfg.guide.network.pieces.window == 20
    assert model.parse(sample[0].leaves()).status == "ok"


def test_a_stopped_training_goes_on_to_the_same_network(encoder, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(training, "MIN_STEPS_IN_EPOCH", 4)

    def train(stop_at=None, seed=0):
        def report(line):
            lines.append(line)
            if len(lines) == stop_at:
                raise KeyboardInterrupt

        lines = []
        model = pcfg.train(sample[:40], encoder=encoder, seed=seed, report=report)
        return model.pcfg.guide.network.encoder.tobytes(), "going on" in lines[0]

    whole, _ = train()
    with pytest.raises(KeyboardInterrupt):
        train(stop_at=3)
    assert train(seed=1)[1] is False
    assert train() == (whole, True)
    assert [*(tmp_path / "cache" / "checkpoints").iterdir()] == []


def test_an_encoder_that_does_not_export_is_refused_before_training(sample, tmp_path):
    folder, lines = save_encoder(tmp_path, "longformer", attention_window=8), []
    with pytest.raises(InputError, match="does not export"):
        pcfg.train(sample[:20], encoder=folder, report=lines.append)
    assert not lines


def test_what_is_no_encoder_is_named(sample, tmp_path, dopkit):
    (tmp_path / "empty").mkdir()
    done = dopkit(
        "train", "dop", treebanks.fetch("sample"), "--encoder", "empty", "-o", "m", status=1
    )
    assert "cannot use the encoder empty" in done.stderr
    with pytest.raises(InputError, match="--no-network"):
        package.train_ensemble(sample, network=False, encoder="empty")
    unmarked = tokenizer()
    unmarked.post_processor = None
    with pytest.raises(ValueError, match="does not mark the start"):
        Splitter(Pieces(np.frombuffer(unmarked.to_str().encode(), np.int8), 8))
