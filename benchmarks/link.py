"""Samples a second through each board's link, in simulated time."""

import time
from dataclasses import replace

import numpy as np
from common import main, mnist
from sklearn.datasets import load_digits

from gliaflow import GliaClassifier
from gliaflow.boards.catalogue import BOARDS
from gliaflow.boards.link.driver import LinkDriver
from gliaflow.boards.link.packing import pack
from gliaflow.estimators.scaling import Scaler
from gliaflow.golden_model.backend import State
from gliaflow.golden_model.formats import SIGNAL
from gliaflow.golden_model.rules.supervised import Supervised
from gliaflow.hdl.assembler import Assembler, header, stream
from gliaflow.hdl.isa import Command
from gliaflow.sim.line import Noise, SimulatedLine
from gliaflow.sim.virtual_board import VirtualBoard, board_simulator

LINES = {"clean": (0, 0), "1 ms late": (0, 0.001), "1 in 1,000 damaged": (0.001, 0)}


def timed(line, action, *arguments):
    start = line.now()
    action(*arguments)
    return line.now() - start


def learning(board, driver, inputs):
    """The widest of 64, 32 and 16 hidden neurons that fits the board."""
    programs = {n: Supervised((inputs[0].shape[1], n, 10)).program() for n in (64, 32, 16)}
    hidden, program = next((n, p) for n, p in programs.items() if not board.shortage(p))
    state = State.start(program, 0)
    # Weights do not change the timing, and zeros take no time to load.
    driver.load(program, replace(state, weights=[0 * w for w in state.weights]))
    count, line = len(inputs[0]), driver.line
    packed = pack(Assembler(board.core, program).samples("learn", inputs).ravel())
    figures = {"hidden": hidden, "bytes a sample": round(len(packed) / count, 1)}
    driver.run("learn", [x[:0] for x in inputs], 0.125)
    for name, (errors, latency) in LINES.items():
        line.noise, line.latency = Noise(errors), latency
        figures[name] = round(count / timed(line, driver.run, "learn", inputs, 0.125))
    line.noise, line.latency = Noise(0), 0
    return figures


def payload(driver):
    """The share of baud / 10 that is words, for words that packing cannot shorten."""
    line, rng = driver.line, np.random.default_rng(0)
    words = stream([header(Command.NOTHING, int(n)) for n in rng.integers(0, 1 << 13, 4096)])
    program = Supervised((64, 64, 10)).program()
    driver.load(program, State.start(program, 0))
    read, replies = Assembler(driver.config, program).read_state()
    rates = {
        "to the board": words.nbytes / timed(line, driver.exchange, words, 0),
        "from the board": 2 * replies / timed(line, driver.exchange, read, replies),
    }
    return {way: round(rate / (line.baud / 10), 3) for way, rate in rates.items()}


def digits_on_the_virtual_board(X, y, errors):
    golden = GliaClassifier(epochs=2, random_state=0).fit(X, y)
    with VirtualBoard("icebreaker", errors=errors) as board:
        start = time.process_time()
        model = GliaClassifier(epochs=2, random_state=0, backend=board.path).fit(X, y)
        seconds = time.process_time() - start
    return {
        "equals golden": all(map(np.array_equal, model.weights_, golden.weights_)),
        "damaged bytes": board.noise.faults,
        "samples a CPU second": round(model.updates_ / seconds),
    }


def samples(X, y):
    return [Scaler.fit(X).words(X, np.arange(1000)), SIGNAL.quantise(np.eye(10))[y[:1000]]]


def measure(data):
    digits = load_digits(return_X_y=True)
    sets = {"mnist": (samples(*mnist(data)[:2]), 100), "digits": (samples(*digits), 250)}
    figures = {}
    for name, board in BOARDS.items():
        with LinkDriver(SimulatedLine(board_simulator(board))) as driver:
            figures[name] = {"MHz": board.clock_mhz, "baud": board.baud, "payload": payload(driver)}
            for title, (inputs, count) in sets.items():
                count = count * board.baud // 3_000_000
                figures[name][title] = learning(board, driver, [x[:count] for x in inputs])
    figures["virtual board"] = {e: digits_on_the_virtual_board(*digits, e) for e in (0, 0.001)}
    words = np.tile(sets["mnist"][0][0].view(np.uint16).ravel(), 10)
    start = time.process_time()
    figures["packed MB a CPU second"] = round(
        len(pack(words)) / (time.process_time() - start) / 1e6
    )
    return figures


if __name__ == "__main__":
    main(measure)
