"""A case is a stimulus and the bench's behaviour, all drawn from a seed and the case's number."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from ...boards.directed import CHECKS
from ...boards.directed.stimulus import Stimulus
from ...golden_model.formats import Format
from ...golden_model.network import Network
from ...golden_model.program import Program
from ...golden_model.rules.agree import Agree
from ...golden_model.rules.denoise import Denoise
from ...golden_model.rules.separate import Separate
from ...golden_model.rules.spiking import Spiking
from ...golden_model.rules.supervised import Supervised
from ...hdl.config import CoreConfig
from . import corners
from .programs import random_program
from .stimulus import Stalls, random_stimulus
from .values import chance, pick

# Small, so that a case is quick and often meets a limit.
CORES: tuple[CoreConfig, ...] = (
    # lanes, format, lane_words, single_port, memory, input_words, columns, rows, instructions
    CoreConfig(4, Format(16, 12), 256, True, 256, 128, 32, 32, 64),
    CoreConfig(1, Format(8, 5), 300, False, 100, 64, 64, 16, 64),
    CoreConfig(16, Format(16, 12), 100, False, 200, 64, 16, 64, 64),
    CoreConfig(2, Format(12, 10), 200, True, 64, 16, 8, 16, 16),
    CoreConfig(8, Format(13, 9), 128, False, 128, 256, 32, 8, 32),
)
RULES = ("lms", "mfe", "agree", "separate", "denoise", "spiking")


@dataclass(frozen=True)
class Case:
    theme: str
    stimulus: Stimulus
    stalls: Stalls
    reset: float | None  # how far into a repeat of the first run a reset comes, from 0 to 1


def _network(rule: str, rng: Generator, widest: int) -> Network:
    first, second, last, *hidden = rng.integers(1, widest + 1, 3 + rng.integers(3)).tolist()
    widths, beta = (first, *hidden, last), pick(rng, (1.0, 1.0, 0.125, 0.7, 4.0))
    match rule:
        case "agree":
            return Agree((first, second), tuple(hidden[:1]), last)
        case "separate":
            return Separate(first)
        case "denoise":
            return Denoise(first | 1, tuple(hidden[:1]))
        case "spiking":
            return Spiking(widths, tau=rng.uniform(1, 4), beta=beta)
    return Supervised(widths, rule, linear=chance(rng, 0.3), beta=beta)


def _rule(rule: str, rng: Generator, config: CoreConfig) -> Stimulus | None:
    for widest in 24, 16, 12, 8, 6, 4, 3, 2, 1:
        program = _network(rule, rng, widest).program()
        program = replace(program, weight_format=config.weight_format)
        if not config.shortage(program):
            return random_stimulus(rng, program, fresh=chance(rng, 0.5))
    return None


_Maker = Callable[[Generator, CoreConfig], Stimulus | None]
_SPECIAL: dict[str, _Maker] = {
    **{rule: partial(_rule, rule) for rule in RULES},
    "full memories": lambda rng, core: random_stimulus(rng, random_program(rng, core, full=True)),
    "largest matrix": corners.largest_matrix,
    "largest sums": corners.largest_sums,
    "whole sigmoid": corners.whole_sigmoid,
}
THEMES = ("random program", *_SPECIAL, "many clips")
# Every other case is a random program, and the slowest theme comes once in this many.
_ROUND = 10 * len(_SPECIAL)
_WHOLE_CORE = 13  # one case in so many may use all of a large core


def _corner_of(config: CoreConfig) -> CoreConfig:
    """No more of a large core than the small ones have, as loading all of it is slow."""
    sizes = {
        name: min(getattr(config, name), max(config.lanes, *(getattr(c, name) for c in CORES)))
        for name in ("lane_words", "memory", "input_words", "max_columns", "max_rows")
    }
    return replace(config, **sizes)  # type: ignore[arg-type]


def make_case(seed: int, number: int, config: CoreConfig, own: Program | None = None) -> Case:
    """`own`, a user's program, takes the place of every second random one."""
    rng = np.random.default_rng([seed, number])
    if number % _WHOLE_CORE != _WHOLE_CORE - 1:
        config = _corner_of(config)
    # The cores take turns by number, so this is the case's place in its own core's sequence,
    # moved on so that a lone core still meets every theme at once.
    place = number // len(CORES) + number % len(CORES) * 4
    theme, stimulus = list(_SPECIAL)[place // 2 % len(_SPECIAL)], None
    if place % _ROUND == _ROUND // 2:
        theme, stimulus = "many clips", corners.many_clips(rng, config)
    elif place % 2:
        stimulus = _SPECIAL[theme](rng, config)
    elif own and place % 4 == 0:
        theme, stimulus = "own program", random_stimulus(rng, own, fresh=True)
    if stimulus is None:  # also where a rule is too long for the core
        theme, stimulus = "random program", random_stimulus(rng, random_program(rng, config))
    return Case(theme, stimulus, Stalls.draw(rng), rng.random() if chance(rng, 0.2) else None)


# The self-test can neither set the clip counter nor reset the core.
DIRECTED = CHECKS | {"clip count": corners.clip_carries, "reset": corners.busy_pipeline}
_SINK_STALLS = {"output queue": 200, "full queue": 254, "back-pressure": 240}


def directed_numbers(cores: int) -> range:
    """The directed cases come before case 0, and the cores take turns at them too."""
    return range(-len(DIRECTED) * cores, 0)


def directed_case(seed: int, number: int, cores: int, config: CoreConfig) -> list[Case]:
    """The parts of a directed case, which follow each other with no reset between them."""
    name = list(DIRECTED)[number // cores]
    rng = np.random.default_rng([seed, number // cores + len(DIRECTED), 1])
    stalls = Stalls(sink=_SINK_STALLS.get(name, 0))
    stimuli = list(DIRECTED[name](rng, config))
    shares = np.resize(np.linspace(0.4, 0.9, 8), len(stimuli)).tolist()
    return [
        Case(name, stimulus, stalls, share if name == "reset" else None)
        for stimulus, share in zip(stimuli, shares, strict=True)
    ]
