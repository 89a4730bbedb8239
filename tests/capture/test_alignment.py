import numpy as np
import pytest

from gliaflow.capture.check import check_trace
from gliaflow.capture.trace import Trace


def csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def verdict(result):
    first = result["first"]
    counts = result["wrong"], result["lost"], result["extra"]
    assert sum(counts) == result["mismatches"]
    return first["kind"], first["sample"], counts


def without(trace, start, stop):
    """What hardware answers if these samples never reach it."""
    rest = trace.resumed(start).samples(stop - start)
    return Trace([*trace.samples(0, start).steps, *rest.steps])


@pytest.mark.parametrize(
    "start, stop", [(0, 1), (77, 78), (77, 80), (100, 350), (598, 599), (590, 600)]
)
def test_lost_rows_are_no_wrong_values(run, check, start, stop):
    result = check(csv(np.delete(run.rows, slice(start, stop), axis=0)))
    assert verdict(result) == ("lost row", start, (0, stop - start, 0))


@pytest.mark.parametrize("start, stop", [(0, 1), (77, 78), (200, 203), (100, 350)])
def test_a_sample_that_was_never_learnt_is_followed(run, check, start, stop):
    answers = without(run.trace, start, stop).replay()[0].reshape(-1, 3)
    assert verdict(check(csv(answers))) == ("lost input", start, (0, stop - start, 0))


@pytest.mark.parametrize("at, rows", [(0, 1), (50, 1), (50, 30), (599, 1)])
def test_repeated_rows(run, check, at, rows):
    result = check(csv([*run.rows[: at + rows], *run.rows[at:]]))
    assert verdict(result) == ("extra row", at + rows, (0, 0, rows))


@pytest.mark.parametrize(
    "start, stop, rows", [(601, 602, 1), (600, 602, 1), (603, 700, 17), (3597, 3600, 1)]
)
def test_lost_bytes(run, check, start, stop, rows):
    data = run.rows.astype("<i2").tobytes()
    result = check(data[:start] + data[stop:])
    assert verdict(result) == ("incomplete row", start // 6, (0, rows, 0))


def test_each_fault_of_a_bad_day_is_counted(run, check):
    answers = without(without(run.trace, 300, 301), 450, 452).replay()[0].reshape(-1, 3)
    rows = answers.tolist()
    rows[550][2] += 9
    rows.insert(200, rows[199])
    del rows[120]
    rows[20][0] = rows[21][1] = 7
    result = check(csv(rows))
    assert verdict(result) == ("wrong value", 20, (3, 4, 1))
    assert "sample 20 (line 21): wrong value in element 0 (layer 2 forward)" in result["summary"]


def test_a_line_that_loses_row_after_row(run, check):
    result = check(csv(np.delete(run.rows, slice(10, None, 2), axis=0)))
    assert verdict(result) == ("lost row", 10, (0, 295, 0))


def test_hardware_that_drifts_has_lost_nothing(run, check):
    rows = run.rows.copy()
    rows[250:] += np.random.default_rng(0).integers(-1, 2, (350, 3), np.int16)
    wrong = int(np.any(rows != run.rows, axis=1).sum())
    assert verdict(check(csv(rows)))[::2] == ("wrong value", (wrong, 0, 0))


def test_nothing_to_compare_is_no_pass(run, tmp_path):
    with pytest.raises(ValueError, match="nothing to compare"):
        check_trace(run.trace.samples(0, 0), run.path)
