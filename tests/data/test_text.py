"""Text tables as people save them: the same table, or a message that names the cause."""

import gzip

import numpy as np
import pandas as pd
import pytest

from gliaflow import DataWarning, InputError
from gliaflow.data import text
from gliaflow.data.files import read_table
from gliaflow.data.layout import Layout

pytestmark = pytest.mark.filterwarnings("ignore::gliaflow.DataWarning")

TABLE = pd.DataFrame(
    {
        "site": ["north", "south", "été"] * 10,
        "depth": np.arange(30) / 4 - 2,
        "mass": 990 + 125 * (np.arange(30) * 7 % 30),
    }
)
CLEAN = TABLE.to_csv(index=False)
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)


def spelt(separator=",", **formats):
    columns = {name: TABLE[name].map(spell) for name, spell in formats.items()}
    return TABLE.assign(**columns).to_csv(index=False, sep=separator)


def inserted(line, at=5):
    return "".join([HEADER, *ROWS[:at], line, *ROWS[at:]])


@pytest.fixture
def read(tmp_path):
    def read(content, **layout):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, Layout(**layout))

    return read


SAME = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "semicolons": spelt(";"),
    "bars": spelt("|"),
    "aligned": TABLE.to_string(index=False),
    "spaces around": CLEAN.replace(",", " , "),
    "quoted": TABLE.to_csv(index=False, quoting=1),
    "decimal comma": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal comma": TABLE.to_csv(index=False, decimal=","),
    "decimal comma and tabs": TABLE.to_csv(index=False, sep="\t", decimal=","),
    "thousands commas": spelt(mass="{:,}".format),
    "thousands points": spelt(
        ";", mass=lambda m: f"{m:,}".replace(",", "."), depth=lambda d: str(d).replace(".", ",")
    ),
    "thousands spaces": spelt(mass=lambda m: f"{m:,}".replace(",", "\u202f")),
    "minus sign": CLEAN.replace("-", "−"),
    "brackets": spelt(depth=lambda d: f"({-d})" if d < 0 else d),
    "units": spelt(depth="{} m".format, mass="{}g".format),
    "title": "Survey, spring 2020\n\n" + CLEAN,
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "details": "Device,probe 7\nRows,30\n\n" + CLEAN,
    "groups": "place,measured,\n" + CLEAN,
    "units row": HEADER + ",m,g\n" + BODY,
    "no units": HEADER + ",-,-\n" + BODY,
    "units in brackets": HEADER + "[name],[m],[g]\n" + BODY,
    "excel's hint": "sep=;\n" + spelt(";"),
    "numpy's header": "# made today\n# " + CLEAN.replace(",", " "),
    "empty rows": inserted("\n,,\n   \n") + "\n\n,,\n",
    "comment": inserted("# recalibrated\n"),
    "two files in one": inserted(HEADER),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "index": TABLE.to_csv(),
    "total": CLEAN + "Total,48.75,84075\n",
    "note below": CLEAN + "\nSource: the survey\n",
    "r's row names": TABLE.rename(index=lambda at: at + 1).to_csv(index_label=False),
    "r's write.table": TABLE.rename(index="car {}".format).to_csv(sep=" ", index_label=False),
    "r's row names below a title": "Survey\n\n" + TABLE.to_csv(index_label=False),
}


@pytest.mark.parametrize("chunk_cells", [text.CHUNK_CELLS, 20])
@pytest.mark.parametrize("name", SAME)
def test_gives_the_clean_table(read, monkeypatch, name, chunk_cells):
    monkeypatch.setattr(text, "CHUNK_CELLS", chunk_cells)
    assert read(SAME[name]).to_dict("list") == TABLE.to_dict("list")


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "?", "-", "None", "#DIV/0!", "NaN", " "])
def test_a_gap_is_not_zero(read, gap):
    table = read(inserted(f"north,{gap},5\n"))
    assert table["depth"].isna().tolist() == [at == 5 for at in range(31)]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("1,5;2,5\n3,25;4\n", [[1.5, 2.5], [3.25, 4]]),
        ("1,5 2,5\n3,25 4,5\n0,5 1,0\n", [[1.5, 2.5], [3.25, 4.5], [0.5, 1]]),
        (" 1.0e+00\t 2.0e+00\t\r 3.0e+00\t-4.0e+00\t\r", [[1, 2], [3, -4]]),
        ("1\n2\n3\n\n", [[1], [2], [3]]),
        ("1,a\n2,b\n3,a\n", [[1, "a"], [2, "b"], [3, "a"]]),
        ("x,u\ny,v\nx,u\ny,u\n", [["x", "u"], ["y", "v"], ["x", "u"], ["y", "u"]]),
        ("0,1,2\n1,5,1\n2,2,0\n", [[0, 1, 2], [1, 5, 1], [2, 2, 0]]),
        ("0,1,2,3,0\n.5,.1,.3,.2,7\n", [[0.5, 0.1, 0.3, 0.2, 7]]),
        ("400,402,404,406,kind\n.5,.1,.3,.2,a\n", [[0.5, 0.1, 0.3, 0.2, "a"]]),
        ("kind,2019,2020,2021\na,5,1,2\nb,7,7,1\n", [["a", 5, 1, 2], ["b", 7, 7, 1]]),
        ("a,y\n1.5,y\n2.5,n\n3.5,y\n", [[1.5, "y"], [2.5, "n"], [3.5, "y"]]),
        ("a,b\n1,None\n2,Mild\n", [[1, "None"], [2, "Mild"]]),
        ("a,b\n1,TRUE\n2,FALSE\n", [[1, "TRUE"], [2, "FALSE"]]),
        ("a,b\n1,3G\n2,4G\n", [[1, "3G"], [2, "4G"]]),
        ("a,b\n1,2\n2,4\n3,more\n", [[1, "2"], [2, "4"], [3, "more"]]),
        ("a,b\n1,x\n2,X\n3,x\n", [[1, "x"], [2, "X"], [3, "x"]]),
        ("a,b\n1,#f00\n2,#0f0\n", [[1, "#f00"], [2, "#0f0"]]),
        ('a,b\n1,"x, y\nz"\n2,w\n', [[1, "x, y\nz"], [2, "w"]]),
        ("a,b\n2020-01-01 10:00,1\n", [["2020-01-01 10:00", 1]]),
    ],
)
def test_small_tables(read, content, rows):
    assert read(content).to_numpy(object).tolist() == rows


LONG = HEADER + BODY * 10


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (CLEAN.encode("cp1252"), "--encoding"),
        (b"\x89PNG\0\0", "not"),
        (inserted("north,deep,5\n"), "line 7 has 'deep' in column 'depth'"),
        (inserted("north,deep,5\n", 0), "line 2 has 'deep'"),
        (LONG + "north,<0.5,5\n", "line 302 has '<0.5'"),
        (LONG + 'north,"1,5",5\n', "line 302 .* --decimal"),
        ("kind,size\na,big\n" + "a,1\nb,2\n" * 20, "line 2 has 'big'"),
        (inserted("north,inf,5\n"), "line 7 has infinity"),
        (inserted("north,1,5,5\n"), "line 7 has 4 cells"),
        (LONG + "north,1,5,5,5,5\n", "line 302 has 6 cells"),
        (inserted("north,5\n"), "line 7 has 2 cells"),
        (LONG + 'north,"1,5\n' + BODY, "line 302|quote"),
        (spelt(mass="{} g".format).replace("990 g", "1 kg"), "line 2 has '1 kg'"),
        ('a,b\n"1,234",x\n"2,500",y\n', "line 2 has 1,234.*--decimal"),
        ("a;b\n1.234;x\n2.500;y\n", "line 2 has 1.234.*--decimal"),
        ("0,1\n.5,.25\n.75,.1\n", "--header"),
        ("level\n1,5\n2,25\n3,5\n", "line 1 .*--separator"),
        ("a,b\n1,5,2\n1,25,3\n2,5,4\n", "line 1 names 2 of the 3"),
        ("1," * 70_000 + "1\n", "limit is 65,536"),
    ],
    ids=lambda value: None if len(value) < 40 else "table",
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message) as raised:
        read(content)
    assert "table.csv" in str(raised.value)


def test_a_row_of_gaps_keeps_its_place_in_time(read):
    assert read("a,b\n1,2\nNA,NA\n\n3,4\n")["a"].isna().tolist() == [False, True, False]


def test_a_decimal_comma_may_first_show_far_down(read):
    assert read("a;b\n" + "1;2\n" * 300 + "1;2,5\n")["b"].iloc[-1] == 2.5


def test_options_settle_what_is_ambiguous(read):
    assert read("a;b\n1.234;x\n", decimal=",")["a"][0] == 1234
    assert read("a;b\n1.234;x\n", decimal=".")["a"][0] == 1.234
    assert read("level\n1,5\n2,25\n", separator=";")["level"].tolist() == [1.5, 2.25]
    assert len(read("0,1\n.5,.25\n", header=False)) == 2
    assert list(read("7,3\n.5,.25\n", header=True)) == ["7", "3"]
    assert read("9,9,9\n8,8,8\n" + CLEAN, skip=2).equals(read(CLEAN))
    assert read(CLEAN.encode("cp1252"), encoding="cp1252").equals(read(CLEAN))


@pytest.mark.parametrize(
    "layout", [{"separator": ";;"}, {"decimal": "'"}, {"skip": -1}, {"encoding": "morse"}]
)
def test_bad_options(layout):
    with pytest.raises(InputError, match=next(iter(layout))):
        Layout(**layout)


def test_a_huge_skip_gets_a_message(read):
    with pytest.raises(InputError, match="empty after line"):
        read(CLEAN, skip=10**30)


def test_a_rare_spelling_is_asked_about(read):
    slip = CLEAN.replace("north", "NORTH.", 1)
    with pytest.raises(InputError, match=r"'NORTH.' in 1 rows and 'north' in 9.*--spellings keep"):
        read(slip)
    assert read(slip, spellings="join").equals(read(CLEAN))
    assert read(slip, spellings="keep")["site"].nunique() == 4
    assert read("x,gene\n" + "1,AA\n2,Aa\n3,Aa\n4,aa\n" * 9)["gene"].nunique() == 3


def readings(values):
    return pd.DataFrame({"v": values, "kind": "a"}).to_csv(index=False)


BULK = np.random.default_rng(0).gamma(2, 20, 300).round(1).tolist()


@pytest.mark.parametrize(
    "codes",
    [
        [-9999],
        [-200] * 30,
        [-273.15] * 9,
        [999.9] * 5,
        [-999.25] * 4,
        [65535] * 2,
        [-9999, -8888] * 3,
    ],
)
def test_a_code_for_a_gap_is_asked_about(read, codes):
    content = readings(BULK + codes)
    with pytest.raises(InputError, match=f"'v' has {codes[0]} in .*--missing {codes[0]};"):
        read(content)
    assert read(content, missing=codes[:2])["v"].isna().sum() == len(codes)
    assert read(content, missing="none")["v"].iloc[-1] == codes[-1]


@pytest.mark.parametrize(
    "values",
    [
        [1000 + v for v in BULK] + [0] * 30,
        BULK + [1000] * 5,
        [*range(-1, 100)] * 3,
        [-1, 1] * 50,
        [-1, 0, 1] * 50,
        [-v for v in range(100)] * 3,
    ],
)
def test_real_values_are_no_codes(read, values):
    assert read(readings(values))["v"].tolist() == values


def test_a_gap_may_be_a_word_or_belong_to_one_column(read):
    assert read(inserted("north,ERR,5\n", 0), missing="ERR")["depth"].isna().sum() == 1
    assert read("a,b\n0,0\n1,2\n", missing="b=0").isna().sum().tolist() == [0, 1]


def test_what_is_left_out_is_noted(read):
    with pytest.warns(DataWarning) as caught:
        title, total = read("Survey\n" + SAME["total"]).attrs["notes"]
    assert [str(each.message) for each in caught] == [title, total]
    assert "starts at line 2" in title and "line 33 is left out" in total
