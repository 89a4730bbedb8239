import numpy as np
import pytest

from gliaflow import InputError
from gliaflow.capture import check_capture
from gliaflow.standalone import image_of


def test_a_data_file_is_answered_as_predict_would(run, tmp_path):
    np.savetxt(tmp_path / "x.csv", run.X, "%.1f", ",")
    answers = run.model.outputs(run.X)
    np.savetxt(tmp_path / "log.csv", np.delete(answers, 30, axis=0), "%.6f", ",")
    result = check_capture(run.model, tmp_path / "x.csv", tmp_path / "log.csv")
    assert (result["samples"], result["lost"], result["wrong"]) == (150, 1, 0)
    assert run.model.backend == "golden"


@pytest.mark.parametrize("name", ["sent.csv", "sent.bin"])
def test_a_stand_alone_log_is_checked_against_its_raw_readings(run, tmp_path, name):
    image = image_of(run.model)
    values = np.column_stack([run.X, run.X[:, [1, 0, 1]]])
    readings = np.rint(values / [c.step for c in image.readings]).astype("<i2")
    readings.tofile(tmp_path / "sent.bin")
    np.savetxt(tmp_path / "sent.csv", readings, "%d", ",")
    image.golden_answers(np.delete(readings, 60, axis=0)).tofile(tmp_path / "log")
    result = check_capture(run.model, tmp_path / name, tmp_path / "log", standalone=True)
    assert (result["first"]["kind"], result["first"]["sample"]) == ("lost input", 60)
    assert result["mismatches"] == 1


@pytest.mark.parametrize(
    "row, cause",
    [("1,2,3,4,5.5", "5.5 is not"), ("1,2,3,4,40000", "40000 is not"), ("1,2,,4,5", "empty cells")],
)
def test_readings_that_cannot_have_been_sent_are_refused(run, tmp_path, row, cause):
    (tmp_path / "sent.csv").write_text(f"5,4,3,2,1\n{row}\n6,4,3,2,1\n")
    with pytest.raises(InputError, match=cause):
        check_capture(run.model, tmp_path / "sent.csv", run.path, standalone=True)
