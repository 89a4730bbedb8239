"""Row numbers, dates and clocks."""

import numpy as np
import pandas as pd
import pytest

from gliaflow.data.order import Clock, clocks, why_no_input

RNG = np.random.default_rng(0)
DAYS = pd.date_range("2023-12-20", periods=60, freq="3D").repeat(3)
COUNT = np.arange(180)


@pytest.mark.parametrize(
    "form",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%Y/%m/%d %H:%M"),
        *("%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%A, %d %B %Y", "%Y-%m", "%b %Y", "%d%b%Y", "%b %d"),
        *("%Y-%m-%dT%H:%M:%SZ", "%d. März %Y", "%Y年%m月%d日", "%Y-W%W", "%a %b %d %H:%M:%S %Y"),
    ],
)
def test_a_date_in_any_spelling_is_no_input_and_shows_time_order(form):
    dates = pd.Series(DAYS.strftime(form))
    assert why_no_input("when", dates) == "it holds dates"
    assert not clocks(pd.DataFrame({"when": dates}))[0].backwards
    assert not clocks(pd.DataFrame({"when": dates.sample(frac=1, random_state=0)}))


@pytest.mark.parametrize(
    "words", [["1.2.10", "2.0.1"], ["10-19", "20-29"], ["May", "June"], ["Mark 2", "Mark 3"]]
)
def test_other_text_is_no_date(words):
    assert why_no_input("kind", pd.Series(words * 9)) is None


@pytest.mark.parametrize(
    ("name", "values", "counts"),
    [
        ("Id", COUNT + 1, True),
        ("PassengerId", RNG.permutation(COUNT), True),
        ("Unnamed: 0", COUNT, True),
        ("No.", COUNT * 10, True),
        ("index", np.tile(COUNT[:90], 2), True),
        ("Id", RNG.normal(3, 1, 180), False),
        ("Id", RNG.choice(10**6, 180, replace=False), False),
        ("sensor_id", COUNT % 4, False),
        ("acid", COUNT, False),
    ],
)
def test_only_what_counts_rows_is_a_row_number(name, values, counts):
    assert bool(why_no_input(name, pd.Series(values))) == counts


def test_clocks():
    uneven = np.cumsum(RNG.random(180))
    table = pd.DataFrame(
        {
            "Time (s)": uneven,
            "t": COUNT / 250,
            "stamp": 1_700_000_000 + 60 * COUNT,
            "day": DAYS.strftime("%Y%m%d").astype(int),
            "newest first": DAYS[::-1].astype(str),
            "time_ms": COUNT % 60,
            "T": COUNT / 4,
            "volts": COUNT / 4,
            "finish_time": uneven,
            "time": RNG.random(180),
        }
    )
    assert clocks(table) == [
        *map(Clock, ("Time (s)", "t", "stamp", "day")),
        Clock("newest first", backwards=True),
        Clock("time_ms", restarts=True),
    ]
