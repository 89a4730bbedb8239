import re
from pathlib import Path

import pytest

from gliaflow import ToolError
from gliaflow.jobs.scores import allowed_loss

FRUIT = "run fruit.csv --target kind --hidden 8 --epochs 30"
QUICK = "--skip-step regression --skip-step brian2 --skip-step bitstream"


def statuses(result):
    return {step["name"]: step["status"] for step in result["steps"]}


@pytest.mark.parametrize("example", ["separate", "denoise", "paired", "oja --epochs 4"])
def test_examples_with_no_teacher_agree_in_float_and_in_the_rtl(cli, example):
    result = cli.json(f"run {example} --samples 200 {QUICK}")
    assert (result["passed"], result["mismatches"]) == (True, 0)
    assert result["hardware"]["learnt"] == 200
    assert statuses(result)["float"] == ("n/a" if "oja" in example else "passed")
    assert Path(result["report"]).read_text().count("data:image/png") >= 2


def test_the_report_stands_alone_and_keeps_labels_as_text(cli, fruit):
    fruit["kind"] = fruit["kind"].replace({"lime": "<script>alert(1)</script>", "apple": "$\\x{$"})
    fruit.to_csv("fruit.csv", index=False)
    page = Path(cli.json(f"{FRUIT} {QUICK}")["report"]).read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    assert re.search(r"<h1>(.*)</h1>", page)[1] == (
        "fruit: Passed (skipped: regression, brian2, bitstream)"
    )


def test_a_mismatch_fails_the_run_and_heads_the_report(cli, fruit, faulty_rtl):
    result = cli.json(f"{FRUIT} {QUICK}", code=1)
    assert (result["passed"], result["mismatches"]) == (False, 1)
    page = Path(result["report"]).read_text()
    assert "<h1>fruit: Failed: hardware</h1>" in page
    assert "sample 37" in page


def test_fixed_point_that_falls_behind_float_fails_the_run(cli, fruit, monkeypatch):
    from gliaflow.golden_model.integer import GoldenModel

    run = GoldenModel.run
    monkeypatch.setattr(GoldenModel, "run", lambda self, entry, x, rate=0: run(self, entry, x))
    result = cli.json(f"{FRUIT} {QUICK} --skip-step hardware", code=1)
    assert statuses(result)["float"] == "failed"


def test_the_allowance_shrinks_with_the_test_set():
    assert allowed_loss("accuracy", 0.97, 450) == pytest.approx(0.036, abs=0.001)
    assert allowed_loss("accuracy", 0.97, 10_000) == pytest.approx(0.023, abs=0.001)


def test_a_broken_tool_has_its_own_exit_code_and_the_rest_still_runs(cli, fruit, monkeypatch):
    def broken(config):
        raise ToolError("verilator failed")

    monkeypatch.setattr("gliaflow.sim.rtl.RtlSimulator", broken)
    result = cli.json(f"{FRUIT} {QUICK}", code=3)
    assert (result["accuracy"], result["mismatches"]) == (1, None)
    assert "verilator failed" in Path(result["report"]).read_text()


def test_a_collapse_fails_the_run_and_nothing_is_checked(cli):
    Path("cold.toml").write_text(
        '[data]\nexample = "paired"\n[model]\nrule = "agree"\ntemperature = 0\nepochs = 2'
    )
    result = cli.json("run cold.toml --samples 10 --skip-step bitstream", code=1)
    assert list(statuses(result).values()) == ["failed", *["skipped"] * 5]
    assert "temperature" in result["steps"][0]["text"]
    assert not Path("gliaflow-out/cold.glia").exists()


def test_a_board_that_cannot_be_built_fails_the_last_step(cli, fruit):
    result = cli.json(f"{FRUIT} {QUICK.removesuffix('bitstream')} float --baud 99000000", code=2)
    assert (statuses(result)["bitstream"], result["bitstream"]) == ("failed", None)
