"""The notebooks and the docs' examples run as written."""

import re
import runpy
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from sklearn.metrics import average_precision_score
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


@pytest.mark.parametrize("page", ["../README.md", "selection.md", "decisions.md", "metrics.md", "serving.md"])
def test_python_examples_make_a_model_that_finds_fraud(page, small, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fs, "simulate", lambda **_: small)
    names, code = {}, "\n".join(blocks(page, "python"))
    exec(code.replace("2018-09-12", "2018-07-15"), names)
    rows = names["run"].rows("test")
    assert average_precision_score(rows["label"], rows["score"]) > 5 * rows["label"].mean()


def script(name):
    return runpy.run_path(str(ROOT / "docs" / name))


@pytest.mark.skipif(sys.platform == "win32", reason="the guide is written for a POSIX shell")
def test_the_guide_can_be_followed_at_a_small_size(tmp_path):
    page = (ROOT / "docs/guide.md").read_text(encoding="utf-8")
    done = script("guide.py")["followed"](page.replace("orders_per_day=600", "orders_per_day=120"), tmp_path)
    for said in (
        "rows             18,000",
        "unused columns would help",
        "than vendor_score",
        "device_id",
        "in use",
    ):
        assert said in done


@pytest.mark.parametrize("page", ["api.md", "settings.md"])
def test_the_references_are_those_of_the_code(page):
    made = script("reference.py")["PAGES"][page]()
    assert (ROOT / "docs" / page).read_text(encoding="utf-8") == made, "Run: python docs/reference.py"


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
        for path, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
                slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
                assert anchor in slugs, f"{page.name} links to {path}#{anchor}"
