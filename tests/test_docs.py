import doctest
import importlib
import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import evobit

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(?:python|console)")], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    Path("page.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    done = subprocess.run([sys.executable, "page.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for line in "".join(blocks(page, "console")).splitlines():
        status, _, errors = command(*shlex.split(line)[1:])
        assert status == 0, (line, errors)


def test_docstring_examples():
    names = [module.name for module in pkgutil.walk_packages(evobit.__path__, "evobit.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 20
    assert not any(result.failed for result in results)


@pytest.mark.parametrize("module", ["ca", "selection", "plot", "reference", "testing"])
def test_the_api_page_lists_every_public_name(module):
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in getattr(evobit, module).__all__ if f"`{name}" not in page] == []


def test_ci_calls_the_readmes_test_command():
    assert blocks(ROOT / "README.md", "sh")[1].strip() in (ROOT / ".ci" / "run").read_text()
