"""Logs as tools save them: each form passes when right, and shows one word that is one off."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest

from gliaflow import InputError
from gliaflow.data.layout import Layout


def lines(form, rows):
    """`form` gets the row's number n, its words w, and the same as unsigned numbers u."""
    return "".join(form.format(n=n, w=w, u=w.view("u2"), r=w / 4096) for n, w in enumerate(rows))


def words(form, rows):
    return lines(form, rows.reshape(-1, 1))


def dump(form, rows, group):
    data = rows.astype("<i2").tobytes()
    pieces = [(at, data[at : at + 16]) for at in range(0, len(data), 16)]
    return "".join(form.format(at, part.hex(" ", -group), "a1 .," * 3) for at, part in pieces)


def accounting(text):
    return re.sub(r"-([\d,]+) ?", r"(\1)", text)


CSV = "{w[0]},{w[1]},{w[2]}\n"
FORMS = {
    "csv": lambda r: lines(CSV, r),
    "header and title": lambda r: "Bench run 3\n\ny0,y1,y2\n" + lines(CSV, r) + "\n,,\n",
    "pandas": lambda r: pd.DataFrame(r).to_csv(),
    "pandas, no index": lambda r: pd.DataFrame(r).to_csv(index=False),
    "excel": lambda r: "\ufeff" + lines('"{w[0]}";"{w[1]}";"{w[2]}"\r\n', r),
    "thousands": lambda r: lines('"{w[0]:,}","{w[1]:,}","{w[2]:,}"\n', r),
    "spaced thousands": lambda r: lines("{w[0]:,};{w[1]:,};{w[2]:,}\n", r).replace(",", "\xa0"),
    "accounting": lambda r: accounting(lines('"{w[0]:,} ";"{w[1]:,} ";{w[2]}\n', r)),
    "accounting, a word a line": lambda r: accounting(words("{w[0]}\n", r)),
    "each in brackets": lambda r: words("({w[0]})\n", r),
    "tuples": lambda r: lines("({w[0]},{w[1]},{w[2]})\n", r),
    "numpy's reprs": lambda r: "".join(f"{list(row)}\n" for row in r),
    "printf %u": lambda r: "".join(f"{int(w) & 0xFFFFFFFF}\n" for w in r.ravel()),
    "oversampled bus": lambda r: (
        "clk,data[15:0],valid\n" + words("0,{u[0]:04x},1\n" * 2 + "1,{u[0]:04x},1\n", r)
    ),
    "gzip": lambda r: gzip.compress(lines(CSV, r).encode()),
    "powershell": lambda r: lines("{w[0]}\t{w[1]}\t{w[2]}\r\n", r).encode("utf-16"),
    "bare carriage returns": lambda r: lines("{w[0]:7} {w[1]:7} {w[2]:7}\r", r),
    "unsigned": lambda r: lines("{u[0]} {u[1]} {u[2]}\n", r),
    "savetxt": lambda r: lines("{w[0]:.18e} {w[1]:.18e} {w[2]:.18e}\n", r),
    "reals": lambda r: lines("{r[0]:.4f},{r[1]:.4f},{r[2]:.4f}\n", r),
    "decimal commas": lambda r: lines("{r[0]:g};{r[1]:g};{r[2]:g}\n", r).replace(".", ","),
    "python": lambda r: lines("[{w[0]}, {w[1]}, {w[2]}]\n", r),
    "arduino": lambda r: lines("12:00:01.{n:03} -> a={w[0]} b: {w[1]} c = {w[2]}\r\n", r),
    "minicom": lambda r: "boot ok\n" + lines("[2026-03-01 12:00:01] \x1b[32m" + CSV, r),
    "time column": lambda r: "Run 1 of 2\n" + lines("{n}.001," + CSV, r),
    "writememh": lambda r: "// 0x00000000\n@0\n" + words("{u[0]:04x}\n", r),
    "modelsim": lambda r: lines("# {n}0 ns: 16'h{u[0]:x} 16'h{u[1]:x} 16'h{u[2]:x}\n", r),
    "printf": lambda r: "".join(f"0x{int(w) & 0xFFFFFFFF:X}, " for w in r.ravel()),
    "binary digits": lambda r: words("{u[0]:016b}\n", r),
    "analyser": lambda r: (
        "Sample in Buffer,TRIGGER,m_axis_tdata[15:0],m_axis_tvalid,m_axis_tready,s_axis_tvalid\n"
        "Radix - UNSIGNED,UNSIGNED,HEX,HEX,HEX,HEX\n"
        + words("{n},0,{u[0]:04x},1,0,0\n{n},0,{u[0]:04x},1,1,0\n{n},0,0000,0,1,1\n", r)
    ),
    "uart decoder": lambda r: (
        "Time [s],Value,Parity Error,Framing Error\n"
        + "".join(f"{n / 1e4},0x{b:02X},,\n" for n, b in enumerate(r.astype("<i2").tobytes()))
    ),
    "hex bytes": lambda r: r.astype("<i2").tobytes().hex(" ").upper(),
    "unbroken hex": lambda r: r.astype(">i2").tobytes().hex(),
    "xxd": lambda r: dump("{:08x}: {:39}  {}\n", r, 2),
    "hexdump": lambda r: dump("{:08x}  {:48}  |{}|\n", r, 1) + f"{2 * r.size:08x}\n",
    "binary": lambda r: r.astype("<i2").tobytes(),
    "putty": lambda r: b"=~=~=~= PuTTY log 2026.03.01 =~=~=~=\r\n" + r.astype("<i2").tobytes(),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_read_exactly(run, check, form):
    right = check(FORMS[form](run.rows))
    assert (right["samples"], right["mismatches"], right["first"]) == (600, 0, None)

    rows = run.rows.copy()
    rows[400, 1] += 1
    wrong = check(FORMS[form](rows))
    first = [wrong["first"][key] for key in ("kind", "sample", "element", "expected", "actual")]
    assert first == ["wrong value", 400, 1, run.rows[400, 1], rows[400, 1]]
    assert wrong["mismatches"] == 1


def test_a_simulators_x_is_a_wrong_value_on_its_line(run, check):
    log = words("{u[0]:04x}\n", run.rows).splitlines()
    log[31] = "0xx3"
    first = check("\n".join(log))["first"]
    assert (first["kind"], first["sample"], first["line"]) == ("wrong value", 10, 32)
    assert first["actual"] is None


def test_a_log_that_is_wrong_throughout_is_still_read(run, check):
    result = check(lines(CSV, run.rows + np.int16(1)))
    assert (result["wrong"], result["lost"], result["read_as"]) == (600, 0, "decimal words")


def test_swapped_outputs_are_wrong_values(run, check):
    result = check(lines("{n},{w[0]},{w[2]},{w[1]}\n", run.rows))
    assert (result["first"]["sample"], result["lost"], result["extra"]) == (0, 0, 0)


def test_a_spoilt_cell_is_a_wrong_value(run, check):
    log = lines(CSV, run.rows).replace(f",{run.rows[5, 1]},", ",#REF!,", 1)
    first = check(log)["first"]
    assert (first["kind"], first["sample"], first["element"]) == ("wrong value", 5, 1)


def test_too_few_decimals_are_refused(run, check):
    with pytest.raises(InputError, match=r"line \d+: .* too few decimals"):
        check(lines("{r[0]:.3f},{r[1]:.3f},{r[2]:.3f}\n", run.rows))


@pytest.mark.parametrize("log", ["", "\n\n", "nothing came\n"])
def test_a_log_with_no_numbers_is_refused(check, log):
    with pytest.raises(InputError, match="no rows"):
        check(log)


@pytest.mark.parametrize(
    "form", ["csv", "header and title", "pandas", "time column", "writememh", "analyser", "binary"]
)
@pytest.mark.parametrize("fault", ["noise", "dead"])
def test_a_wrong_design_is_blamed_however_unlike_its_answers_are(run, check, form, fault):
    noise = np.random.default_rng(0).integers(-9000, 9000, run.rows.shape, np.int16)
    rows = noise * np.int16(fault == "noise")
    result = check(FORMS[form](rows))
    assert (result["wrong"], result["lost"], result["extra"]) == (600, 0, 0)
    assert result["first"]["actual"] == rows[0, 0] or form == "binary"


def test_a_wrong_design_that_stops_early_or_answers_x_is_blamed(run, check):
    assert check(lines(CSV, ~run.rows[:9]))["first"]["kind"] == "wrong value"
    assert check("xxxx\n" * 1800)["wrong"] == 600


UNREADABLE = {
    "a minus behind": lambda r: re.sub(r"-(\d+)", r"\1-", lines(CSV, r)),
    "a minus behind, a word a line": lambda r: re.sub(r"-(\d+)", r"\1-", words("{w[0]}\n", r)),
    "two words run together": lambda r: lines(CSV, r).replace(f",{r[5, 1]},", ",1234567,", 1),
    "labels": lambda r: lines("{w[0]}\n", r % 3),
    "columns in another order": lambda r: "y2,y1,y0\n" + lines(CSV, r[:, ::-1]),
    "another table": lambda r: lines("{w[0]},{w[1]},{w[2]},{w[0]},{w[1]}\n", ~r),
    "a tool's report": lambda r: "Yosys 0.71\n" + "cells: 12 of 30\nwires\nno errors\n" * 9 + "7\n",
    "a picture": lambda r: b"\x89PNG" + gzip.compress(lines(CSV, r).encode(), mtime=0),
    "a code page": lambda r: lines(CSV, r).replace("-", "\u2013").encode("cp1252"),
}


@pytest.mark.parametrize("form", UNREADABLE)
def test_a_log_that_cannot_be_read_blames_no_design(run, check, form):
    with pytest.raises(InputError, match="cannot read"):
        check(UNREADABLE[form](run.rows))


def test_brackets_are_a_sign_even_where_the_word_should_have_none(run, check):
    log = words("{w[0]}\n", run.rows).splitlines()
    at = int(np.argmax(run.rows.ravel() > 0))
    log[at] = f"({log[at]})"
    first = check("\n".join(log))["first"]
    assert first["actual"] == -first["expected"] < 0


@pytest.mark.parametrize("encoding", ["cp1252", "cp500", "utf-16-be"])
def test_the_encoding_is_honoured(run, check, encoding):
    log = FORMS["spaced thousands"](run.rows).encode(encoding)
    assert check(log, layout=Layout(encoding=encoding))["mismatches"] == 0


@pytest.mark.parametrize(
    "odd", ["[", "[:", "(", "(1", '"', "1", "a=", " ", "\x1b[", "\u0301\u0316", "$", "0,"]
)
def test_a_long_odd_line_does_not_stall_the_reader(run, check, odd):
    """A pattern that backtracks would take minutes over this line."""
    line = "00000000  " + odd * (60_000 // len(odd)) + "? :? a remark"
    assert check(f"{line}\n{lines(CSV, run.rows)}")["mismatches"] == 0
