"""The table of rules is all that the rest knows of them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

from gliaflow.cli import main
from gliaflow.rules import RULES, RuleEntry


def test_a_new_rule_is_one_file_and_one_entry(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.chdir(tmp_path)
    entry = RuleEntry("lean_rule:Leading", ("lean_rule:LeadingComponent",), "lean_rule:LeadingTask")
    monkeypatch.setitem(RULES, "leading", entry)
    shared, *noise = np.random.default_rng(0).normal(size=(3, 500))
    pd.DataFrame(np.transpose(shared + 0.1 * np.array(noise)), columns=["a", "b"]).to_csv(
        "pair.csv", index=False
    )

    def command(line):
        return json.loads(CliRunner().invoke(main, f"{line} --json", catch_exceptions=False).stdout)

    model = command("train pair.csv --rule leading")["model"]
    answers = command(f"predict {model} pair.csv")["predictions"]
    assert abs(np.corrcoef(answers, shared)[0, 1]) > 0.99
    assert command("compare pair.csv --rule leading --backend rtl")["mismatches"] == 0
