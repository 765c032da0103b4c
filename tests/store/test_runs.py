"""A run's folder: what it holds, and what opening it may and may not do."""

import io
import json
import os
import shutil
import zipfile

import numpy as np
import pytest
import skops.io
from kit import QUICK, ByColumn, pick, signal_log, trees
from sklearn.preprocessing import FunctionTransformer

import fraudsel as fs
from fraudsel.core import files
from fraudsel.store import pipelines as persist


def test_numbered_columns_and_numpy_integers_are_stored(small, table, tmp_path):
    numbered = table.rename(columns={"a": 0, "b": 1})
    run = fs.select(numbered, [trees(2)], features=[0, 1], seed=np.int64(1), n_jobs=1)
    assert fs.load_run(run.save(tmp_path / "table")).score(numbered).equals(run.score(numbered))
    dated = fs.select(small, [trees(*np.arange(1, 3))], delay_days=np.int64(3), **QUICK)
    assert fs.load_run(dated.save(tmp_path / "dated")).info["maturity_days"] == 3


def test_a_saved_run_opens_whole(small, run, tmp_path):
    loaded = fs.load_run(run.save(tmp_path / "run"))
    assert loaded.info == json.loads(json.dumps(run.info))
    assert loaded.table().equals(run.table())
    assert loaded.predictions.equals(run.predictions)
    assert loaded.score(small).equals(run.score(small))


def test_saving_replaces_only_its_own_files(run, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(fs.InputError, match="did not write"):
        run.save(tmp_path)
    folder = run.save(tmp_path / "run")
    (folder / "notes.txt").write_text("mine")
    run.save(folder)
    assert (folder / "notes.txt").read_text() == (tmp_path / "notes.txt").read_text() == "mine"


def test_own_classes_need_trust(small, tmp_path):
    folder = fs.select(small, [fs.Grid(ByColumn())], **QUICK).save(tmp_path / "run")
    with pytest.raises(fs.InputError, match=r"kit\.ByColumn"):
        fs.load_run(folder)
    assert fs.load_run(folder, model=False).best.name == "ByColumn()"
    assert isinstance(fs.load_run(folder, trusted=[ByColumn]).model.pipeline[-1], ByColumn)


def test_a_model_file_cannot_bring_a_function_to_call():
    with pytest.raises(fs.InputError, match="load"):
        persist.loads(skops.io.dumps([FunctionTransformer(np.load)]), [])


def test_a_stored_model_holds_no_training_rows(run):
    with zipfile.ZipFile(io.BytesIO(persist.dumps(run.model.pipelines))) as archive:
        assert b"SMOTE" not in archive.read("schema.json")


def test_a_model_that_no_longer_loads_right_says_how_to_refit(small, run, tmp_path):
    folder = run.save(tmp_path / "run")
    info = json.loads((folder / "run.json").read_text())
    info["versions"]["scikit-learn"], info["model"]["probe"][0] = "0.1", 1234.0
    (folder / "run.json").write_text(json.dumps(info))
    old = fs.load_run(folder)
    assert old.table().equals(run.table())
    with pytest.raises(fs.InputError, match=r"scikit-learn 0\.1.*refit"):
        old.score(small)
    assert old.refit(small, n_jobs=1).score(small).equals(run.score(small))


def test_a_newer_format_is_refused(run, tmp_path):
    (run.save(tmp_path / "run") / "run.json").write_text('{"format": 99}')
    with pytest.raises(fs.InputError, match="Upgrade"):
        fs.load_run(tmp_path / "run")


@pytest.mark.parametrize("killed", [False, True], ids=["disk error", "kill"])
def test_a_save_that_stops_at_any_step_leaves_one_whole_run(tmp_path, monkeypatch, killed):
    def write(text):
        with files.new_folder(tmp_path / "run") as scratch:
            for name in ("run.json", "model.skops", f"only-{text}"):
                (scratch / name).write_text(text)

    def stopping(real):
        def call(*arguments, **options):
            steps.append(real)
            # After a kill nothing more happens, the cleaning up included.
            if len(steps) == stop or (killed and len(steps) > stop):
                raise OSError(28, "No space left on device")
            return real(*arguments, **options)

        return call

    for stop in range(1, 100):
        write("old")
        steps = []
        with monkeypatch.context() as patch:
            for module, name in ((os, "replace"), (os, "rename"), (os, "unlink"), (shutil, "copyfile")):
                patch.setattr(module, name, stopping(getattr(module, name)))
            try:
                write("new")
                outcome = "new"
            except OSError:
                outcome = "old"
        found = files.whole(tmp_path / "run")
        held = {path.name: path.read_text() for path in found.iterdir() if not path.name.startswith(".")}
        assert held == dict.fromkeys(("run.json", "model.skops", f"only-{outcome}"), outcome)
        if len(steps) < stop:
            break
    assert 10 < stop < 99


@pytest.mark.parametrize("classifier", ["logistic_regression", "lightgbm"])
def test_no_file_holds_an_address_or_a_card_number(tmp_path, classifier):
    tx = signal_log()
    person = np.random.default_rng(0).zipf(1.4, len(tx)) % 300
    tx = tx.assign(name=[f"Surname{n}" for n in person], account=4_111_111_111_110_000 + person)
    run = pick(
        tx, fs.Grid(fs.make(classifier)), features=["signal", "name", "account"], cache=tmp_path / "cache"
    )
    run.save(tmp_path / "run")
    shutil.unpack_archive(tmp_path / "run/model.skops", tmp_path / "model", "zip")
    for path in (path for path in tmp_path.rglob("*") if path.is_file()):
        assert not any("Surname".encode(code) in path.read_bytes() for code in ("utf-8", "utf-32-le")), (
            path.name
        )
    assert "411111111111" not in json.dumps(run.info) + (tmp_path / "run/report.html").read_text(
        encoding="utf-8"
    )
