"""The notebooks and the docs' examples run as written."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from typer.testing import CliRunner

import fraudsel as fs
from fraudsel.cli import app

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.S | re.M
    )


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_at_a_small_size(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert any(cell.get("outputs") for cell in notebook.cells)
    (sizes,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    sizes.source += "\nCARDS, TERMINALS, ROWS, SPLITS, WEEKS = 110, 3000, 1500, 4, 2"
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()


@pytest.mark.parametrize("page", ["selection.md", "decisions.md"])
def test_python_examples(page, small, monkeypatch):
    monkeypatch.setattr(fs, "simulate", lambda **_: small, raising=False)
    names = {}
    exec("\n".join(blocks(page, "python")).replace("2018-09-12", "2018-07-15"), names)
    assert names["run"].info["test"]["average_precision"] > 0.1


def test_the_config_example(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small.to_parquet("tx.parquet")
    Path("job.toml").write_text(blocks("commands.md", "toml")[0], encoding="utf-8")
    result = CliRunner().invoke(
        app, "select tx.parquet --out run --config job.toml --as-of 2018-07-15 --jobs 1"
    )
    assert result.exit_code == 0, result.output
    assert [entry.failure for entry in fs.load_run("run").candidates] == [None] * 10


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
