"""What goes into a parse besides its words, and what comes out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, get_args

from treebanks import InputError, to_brackets
from treebanks.drawing.pictures import MAX_LEVELS, Style, draw, levels
from treebanks.tree import FlatTree

if TYPE_CHECKING:
    import nltk

Decoder = Literal["brackets", "viterbi", "sample", "shortest", "simplicity"]
Status = Literal["ok", "fallback", "empty", "error"]  # only a lattice can be in error

MAX_WORDS = 10_000
MAX_SAMPLES = 10_000_000
MAX_PRUNING = 10_000
MAX_TREES = 100_000
DEFAULT_SIMPLEST_OF = 12
DEFAULT_SAMPLES = 1000
DEFAULT_SAMPLE_CAP = 10_000  # with `error`


@dataclass(frozen=True)
class Options:
    """How to parse. docs/parsing.md explains each of these."""

    decode: Decoder | None = None  # None for the model's own default
    brackets: Sequence[tuple[int, int] | tuple[str, int, int]] = ()  # that the parse must have
    root: str | None = None
    exact: bool = False
    pruning: float = 1.0  # a factor on every threshold
    tagger: bool = True  # whether `brackets` may use it
    samples: int | None = None
    error: float | None = None
    seed: int = 0
    k_best: int | None = None
    simplest_of: int | None = None
    derivation: bool = False
    posteriors: bool = False
    max_length: int = 500
    memory_mb: int = 2048
    sums: bool = True  # whether to find sentence_log_prob and parse_count where they cost extra

    def __post_init__(self) -> None:
        if self.decode not in (None, *get_args(Decoder)):
            raise InputError(f"decode must be one of {', '.join(get_args(Decoder))}")
        limits = {"samples": MAX_SAMPLES, "k_best": MAX_TREES, "simplest_of": MAX_TREES}
        for name, most in (limits | {"max_length": MAX_WORDS, "memory_mb": 1 << 30}).items():
            if getattr(self, name) is not None and not 1 <= getattr(self, name) <= most:
                raise InputError(f"{name} must be from 1 to {most}")
        if not 1e-9 <= self.pruning <= MAX_PRUNING:
            raise InputError(f"pruning must be from 1e-9 to {MAX_PRUNING}")
        if self.error is not None and not 0 < self.error < 1:
            raise InputError("error must lie between 0 and 1")

    def decoder(self, default: Decoder, offered: Sequence[Decoder], by_rules: bool) -> Decoder:
        """The decoder that is named, or that the other options imply. Refuses what does not fit."""
        fitting: dict[str, tuple[Decoder, ...]] = {}
        if self.derivation:
            fitting["--derivation"] = "viterbi", "shortest", "simplicity"
        if self.error:
            fitting["--error"] = ("sample",)
        if self.k_best:
            fitting["--k-best"] = ("viterbi",) if by_rules else ("sample", "viterbi")
        if self.simplest_of:
            fitting["--simplest-of"] = ("simplicity",)
        decoders = get_args(Decoder) if fitting else ()
        implied = [name for name in decoders if all(name in x for x in fitting.values())]
        if self.k_best and not by_rules and not self.derivation:
            implied.reverse()  # DOP ranks parses, unless it is asked for derivations
        decoder = self.decode or (implied[0] if implied else default)
        if self.samples and not (self.decode or fitting):
            decoder = "sample"
        for option, names in fitting.items():
            if decoder not in names:
                raise InputError(f"{option} goes with --decode {' or '.join(names)}, not {decoder}")
        if self.error and self.k_best:
            raise InputError("--error is about the one best parse, so it does not go with --k-best")
        if "shortest" not in offered and (self.derivation or decoder in ("shortest", "simplicity")):
            raise InputError("--derivation, shortest and simplicity need fragments: a DOP model")
        if decoder not in offered:
            raise InputError(f"this model decodes by {' or '.join(offered)}, not by {decoder}")
        return decoder

    @property
    def is_constrained(self) -> bool:
        return bool(self.brackets or self.root)

    @property
    def sample_count(self) -> int:
        return self.samples or (DEFAULT_SAMPLE_CAP if self.error else DEFAULT_SAMPLES)

    @property
    def budget(self) -> int:
        return self.memory_mb << 20


class Alternative(NamedTuple):
    """One of the k best trees."""

    flat: FlatTree
    log_prob: float | None

    @property
    def tree(self) -> "nltk.Tree":
        return self.flat.to_nltk()


class Bracket(NamedTuple):
    """A phrase of the parse, over words start to end − 1, and how sure of it the model is."""

    label: str
    start: int
    end: int
    posterior: float


class UsedFragment(NamedTuple):
    """One step of a derivation."""

    fragment: str
    log_prob: float


@dataclass(frozen=True)
class Parse:
    """One sentence's result. Logs are natural, and None where the model defines no such figure."""

    tokens: tuple[str, ...]
    flat: FlatTree
    status: Status = "ok"
    reason: str | None = None
    exact: bool = False
    log_prob: float | None = None
    sentence_log_prob: float | None = None
    parse_count: int | Literal["infinite"] | None = None
    samples: int | None = None
    share: float | None = None
    error_bound: float | None = None
    k_best: tuple[Alternative, ...] | None = None
    derivation: tuple[UsedFragment, ...] | None = None
    brackets: tuple[Bracket, ...] | None = None
    offsets: tuple[tuple[int, int], ...] | None = None  # of each token in raw text
    line: int | None = None  # where its paragraph starts
    fragment_numbers: tuple[int | None, ...] = ()  # with a derivation, for each node of `flat`
    sum_is_exact: bool = False  # though `exact` is false

    @property
    def lower_bound(self) -> bool:
        """Whether `sentence_log_prob` is summed over a pruned forest."""
        return self.sentence_log_prob is not None and not (self.exact or self.sum_is_exact)

    def remarking(self, remark: str | None) -> Self:
        """With something more to say about how it was found."""
        return (
            replace(self, reason="; ".join(filter(None, [self.reason, remark]))) if remark else self
        )

    def with_logs(self, change: Callable[[float], float | None]) -> "Parse":
        """With a change to each log probability of the whole sentence."""

        def changed(log_prob: float | None) -> float | None:
            return None if log_prob is None else change(log_prob)

        return replace(
            self,
            log_prob=changed(self.log_prob),
            sentence_log_prob=changed(self.sentence_log_prob),
            k_best=self.k_best and tuple(Alternative(t, changed(log)) for t, log in self.k_best),
        )

    @property
    def tree(self) -> "nltk.Tree":
        return self.flat.to_nltk()

    def draw(self, style: Style = "text") -> str:
        """A picture, in which the fragments of a derivation stand apart."""
        return draw(self.flat, style, self.fragment_numbers)

    def _repr_svg_(self) -> str | None:
        return self.draw("svg") if levels(self.flat) <= MAX_LEVELS else None

    def __repr__(self) -> str:
        return f"<{self.status} parse {self}>"

    def __str__(self) -> str:
        return to_brackets(self.flat)

    def record(self) -> dict[str, Any]:
        """The fields of a line of `dopkit parse --format json`."""
        optional = {
            "lower_bound": self.lower_bound or None,
            "line": self.line,
            "offsets": self.offsets and [list(span) for span in self.offsets],
            "parse_count": self.parse_count,
            "samples": self.samples,
            "share": self.share,
            "error_bound": self.error_bound,
            "k_best": self.k_best
            and [{"tree": to_brackets(tree), "log_prob": log} for tree, log in self.k_best],
            "brackets": self.brackets and [bracket._asdict() for bracket in self.brackets],
            "derivation": self.derivation and [step._asdict() for step in self.derivation],
        }
        return {
            "tokens": list(self.tokens),
            "tree": str(self),
            "status": self.status,
            "reason": self.reason,
            "exact": self.exact,
            "log_prob": self.log_prob,
            "sentence_log_prob": self.sentence_log_prob,
        } | {name: value for name, value in optional.items() if value is not None}
