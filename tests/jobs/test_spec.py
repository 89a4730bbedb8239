import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gliaflow import InputError
from gliaflow.examples import example_names
from gliaflow.jobs.spec import TABLES, load_spec, nest, parse_spec
from gliaflow.jobs.spec_writer import spec_text

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
DIGITS = '[data]\nexample = "digits"\n'
KEYS = [f"{table}.{key}".lstrip(".") for table, keys in TABLES.items() for key in keys.model_fields]


def refusal(folder, text):
    (path := folder / "spec.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(InputError) as caught:
        load_spec(path)
    assert "spec.toml" in str(caught.value)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (DIGITS + "[model]\nhiden = [8]", "no key 'hiden' under [model]; did you mean 'hidden'?"),
        (DIGITS + "[model]\nweight-bits = 8", "did you mean 'weight_bits'?"),
        (DIGITS + "[model]\nEpochs = 8", "did you mean 'epochs'?"),
        (DIGITS + "[modle]\nepochs = 8", "did you mean 'model'?"),
        (DIGITS + "epochs = 8", "no key 'epochs' under [data]; it belongs under [model]"),
        (DIGITS + 'bord = "x"', "did you mean 'board', at the top?"),
        ('[data]\nexampel = "digits"', "did you mean 'example'?"),
        (DIGITS + "[model]\nzzz = 1", "the keys there are rule, start, hidden"),
        (DIGITS + "[model]\nweight_bits = 20", "weight_bits is 20; it must be from 8 to 16"),
        (DIGITS + "[model]\nweight_bits = 8\nweight_fraction = 9", "take from 4 to 6"),
        (DIGITS + '[model]\nrule = "seperate"', "did you mean 'separate'?"),
        (DIGITS + "[model]\nepochs = true", "model.epochs is True; it must be a whole number"),
        (DIGITS + '[model]\nhidden = [8, "a"]', "model.hidden has 'a'; it must be a whole number"),
        (DIGITS + "[model]\nbeta = nan", "model.beta is nan; it must be a finite number"),
        (DIGITS + "test_share = 25", "data.test_share is 25; it must be less than 1"),
        ('data = "x.csv"', "it must be a table, [data]"),
        ("", "[data] needs one of"),
        (DIGITS + 'files = "x.csv"', "[data] needs one of"),
        ("[data\n", "is not valid TOML"),
        ("\nseed =\xa01", r"(at line 2, column 7): 'seed =\xa01'"),
        ('board = ""\n' + DIGITS, "board is ''"),
        (DIGITS.encode("utf-16"), "save it as UTF-8"),
        pytest.param("#" * 2**21, "at most 1,048,576 bytes", id="huge"),
    ],
)
def test_a_fault_gets_one_message_with_its_cause(tmp_path, text, told):
    assert told in refusal(tmp_path, text)


def test_a_spec_as_notepad_saves_it_and_as_people_type_it(tmp_path):
    text = '[data]\r\nfiles = "a.csv"\r\ntarget = -1\r\n[model]\r\nhidden = 8\r\nbeta = 2\r\n'
    (tmp_path / "spec.toml").write_text(text, "utf-8-sig", newline="")
    spec = load_spec(tmp_path / "spec.toml")
    assert (spec.data.files, spec.data.target) == ([str(tmp_path / "a.csv")], "-1")
    assert spec.model.parameters() == {"hidden": (8,), "beta": 2.0}


@pytest.mark.parametrize("name", example_names())
def test_each_example_names_a_board_and_files_that_exist(name):
    spec = load_spec(name)
    assert spec.board == "icebreaker"
    assert all(path.is_file() for path in spec.paths())


@seeded
@given(st.sampled_from([key for key in KEYS if len(key.split(".")[-1]) > 4]), st.data())
def test_a_key_that_lost_a_letter_is_named(key, data):
    table, _, name = key.rpartition(".")
    at = data.draw(st.integers(0, len(name) - 1))
    typo = f"{table}.{name[:at]}{name[at + 1 :]}".lstrip(".")
    with pytest.raises(InputError, match=f"did you mean '{name}'"):
        parse_spec(nest({"data.example": "digits", typo: 1}, {}))


values = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.dates(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=4,
)


@seeded
@given(st.sampled_from(KEYS), values)
def test_any_value_is_taken_or_refused_in_one_line(key, value):
    try:
        spec = parse_spec(nest({key: value}, {"data": {"files": ["a.csv"]}}))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert spec.changed() == spec


@seeded
@given(
    st.fixed_dictionaries(
        {"data.example": st.just("digits")},
        optional={
            "seed": st.integers(0, 2**32 - 1),
            "data.target": st.text(),
            "data.sensors": st.lists(st.lists(st.text(), max_size=2), max_size=2),
            "data.test_share": st.floats(0, 0.99),
            "data.header": st.booleans(),
            "model.hidden": st.lists(st.integers(1, 999), max_size=3),
            "model.learning_rate": st.lists(st.floats(1e-9, 1), max_size=3),
            "model.settings": st.dictionaries(st.text(), st.integers(0, 9) | st.text(), max_size=2),
        },
    )
)
def test_a_written_spec_reads_back_the_same(keys):
    spec = parse_spec(nest(keys, {}))
    text = spec_text(spec, Path(), "title", {"hidden": (), "learning_rate": None, "settings": None})
    assert parse_spec(tomllib.loads(text)).model_dump() == spec.model_dump()
