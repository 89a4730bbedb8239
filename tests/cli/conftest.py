import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from gliaflow.cli import main


class Shell:
    """Runs gliaflow in this process."""

    def __call__(self, line, code=0):
        done = CliRunner().invoke(main, line, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done

    def json(self, line, code=0):
        return json.loads(self(f"{line} --json", code).stdout)

    def refusal(self, line):
        done = self(line, code=2)
        assert not done.stdout
        return done.stderr.splitlines()[-1]


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell()


@pytest.fixture
def fruit(cli):
    """fruit.csv: a kind that takes both a number and a text to tell, and a price in cents."""
    rng = np.random.default_rng(0)
    heavy, red = rng.integers(0, 2, (2, 200)).astype(bool)
    grams = np.where(heavy, 200, 20) + rng.normal(0, 5, 200).round(1)
    table = pd.DataFrame(
        {
            "grams": grams,
            "colour": np.where(red, "red", "green"),
            "kind": np.where(red, np.where(heavy, "apple", "cherry"), "lime"),
            "price": (5000 + 3 * grams + 100 * red).round(2),
        }
    )
    table.to_csv("fruit.csv", index=False)
    return table


@pytest.fixture
def faulty_rtl(monkeypatch):
    """Makes "rtl" a model that sends one wrong bit, in its sample 37."""
    from gliaflow.golden_model.integer import GoldenModel

    class Faulty(GoldenModel):
        seen = 0

        def run(self, entry, inputs, rate=0.0):
            outputs = super().run(entry, inputs, rate)
            if self.seen <= 37 < self.seen + len(outputs):
                outputs[37 - self.seen, 1] ^= 1
            self.seen += len(outputs)
            return outputs

    monkeypatch.setattr("gliaflow.sim.rtl.RtlSimulator", lambda config: Faulty())
