"""`gliaflow predict`."""

from pathlib import Path
from typing import Any

import click

from ...errors import InputError
from ..job_options import layout_options, tell
from ..options import (
    backend_option,
    baud_option,
    board_option,
    json_option,
    note,
    record_option,
    show,
)


@click.command()
@click.argument("model_path", metavar="MODEL")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@layout_options
@click.option("--probabilities", is_flag=True, help="Add a column for each class.")
@backend_option("golden")
@board_option
@baud_option
@record_option
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A .csv, .npy or .wav file, or a folder, in place of standard output.",
)
@json_option
def predict(
    model_path: str,
    files: tuple[str, ...],
    layout: dict[str, Any],
    probabilities: bool,
    backend: str,
    board: str | None,
    baud: int | None,
    record: Path | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Answer each row of a file with a model, in your own labels and units.

    The answers are CSV, with one row for each row of the file. If the file has the target too,
    they are also scored.
    """
    from ...data.files import file_of
    from ...data.layout import Layout
    from ...estimators.classifier import GliaClassifier
    from ...jobs.job import refusing_bad_data
    from ...jobs.scores import Scores
    from ...jobs.sources import open_model
    from ...jobs.tasks import task_of
    from ...jobs.tasks.supervised import graded
    from ...outputs import csv_text, refuse_overwrite
    from ...runs.backend_options import BackendOptions
    from ...runs.progress import showing
    from ..answers import answers_json, beside_their_rows, destination, write_answers

    target = out and destination(out)
    refuse_overwrite(filter(None, [target, record]), (file_of(f)[0] for f in [model_path, *files]))
    model = open_model(model_path)
    if probabilities and not isinstance(model, GliaClassifier):
        raise InputError(f"{model_path} is no classifier, so it has no probabilities")
    options, task = BackendOptions(backend, board or model.board, baud, record), task_of(model)
    model.set_params(board=options.board, backend=options.choice())
    query = task.query(model, files, Layout(**layout))
    tell(query.notes, query.missing)
    if target and target.suffix.lower() == ".wav" and query.sound is None:
        raise InputError("only a WAV file's answers have a sample rate; write .csv or .npy")

    with showing(None), refusing_bad_data():
        table = task.answer(model, query.inputs)
        gradable = query.targets is not None and table.shape[1] == 1
        scores = graded(model, table.iloc[:, 0], query.targets) if gradable else Scores()
        if probabilities:
            table[[f"p({label})" for label in model.classes_]] = model.predict_proba(*query.inputs)
    table = beside_their_rows(table, query, model.recipe_.window)

    result: dict[str, Any] = {
        "rows": len(table),
        **scores.as_json(),
        "missing_cells": query.missing,
    }
    if scores and not as_json:
        note(f"Against the file's own targets: {scores.worded()}")
    if target:
        write_answers(table, target, query.sound, keep_old=target != out)
        show(result | {"file": target}, as_json, f"{len(table):,} rows written to {target}")
    elif as_json:
        show(result | answers_json(table), as_json, "")
    else:
        click.echo(csv_text(table), nl=False)
