import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

from evobit import ca
from evobit.ca import plans, schedules, stepping
from evobit.ca.tasks import BUILT_IN
from evobit.cli import evobit
from evobit.ga.strategies import STRATEGIES

SMALL = ("--cells", 21, "--seed", 0)
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a terminal")


@pytest.mark.parametrize("name", ["", "evolve", "search", "score", "show", "select", "reproduce"])
def test_help_shows_an_example(command, name):
    status, out, _ = command(*name.split(), "--help")
    assert status == 0
    assert "Example" in out


@pytest.mark.parametrize("name", ["evolve", "search"])
def test_a_run_gives_the_rule_of_the_python_call(command, tmp_path, name):
    arguments = (name, "sync", "--generations", 20, *SMALL)
    status, out, errors = command(*arguments, "--json", "--out", tmp_path)
    expected = getattr(ca, name)("sync", n_generations=20, n_cells=21, random_state=0)
    assert (status, errors) == (0, "")
    assert json.loads(out) == json.loads((tmp_path / "result.json").read_text())
    assert (json.loads(out)["rule"], json.loads(out)["accuracy"]["mean"]) == (
        expected.rule.hex,
        expected.accuracy.mean,
    )
    assert len(pd.read_csv(tmp_path / "history.csv")) == 20
    assert len(list(tmp_path.glob("*.png"))) == 3
    text = command(*arguments)[1]
    assert expected.rule.hex in text
    assert "phi_sync" in text


def test_score(command):
    rules = ("GKL", "0x" + ca.published["gkl"].hex, "wolfram:184*9,wolfram:232*10")
    out = command(
        "score", *rules, "--cells", "21,31", "--starts", 500, "--against", "gkl", "--json"
    )[1]
    scores = json.loads(out)["scores"]
    assert [score["n_cells"] for score in scores] == [21] * 3 + [31] * 3
    assert scores[0]["accuracy"] == scores[1]["accuracy"]
    assert scores[2]["accuracy"]["mean"] == 1
    assert scores[2]["lead"]["mean"] == pytest.approx(1 - scores[0]["accuracy"]["mean"])


def test_show(command, tmp_path):
    arguments = ("show", "wolfram:30", "--start", "0001000", "--steps", 2)
    assert json.loads(command(*arguments, "--json")[1])["diagram"] == [
        "0001000",
        "0011100",
        "0110010",
    ]
    assert command(*arguments)[1] == "  ▄█▄  \n ▀▀  ▀ \n"
    for name, mark in (("a.png", b"PNG"), ("a.svg", b"<svg")):
        command(*arguments, "--out", tmp_path / name)
        assert mark in (tmp_path / name).read_bytes()


def test_an_earlier_result_is_never_overwritten(command, tmp_path):
    (tmp_path / "a.png").write_text("mine")
    command("show", "gkl", "--out", tmp_path / "a.png")
    assert (tmp_path / "a.1.png").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score 30", "ambiguous"),
        ("score wolfram:300", "0 to 255"),
        ("score gkk", "gkl"),
        ("score gkl --cells many", "many"),
        ("evolve parity", "density"),
        ("evolve --jobs 0", "n_jobs"),
        ("show gkl --out a.bmp", ".png"),
        ("select", "--demo"),
        ("select missing.csv --target y", "missing.csv"),
        ("select --demo --scoring acuracy", "acuracy"),
        ("select --demo --model ridge --scoring neg_log_loss", "predict_proba"),
        ("select --demo --cv 500", "--cv"),
        ("select --demo --keep nothing", "--keep"),
        ("select --demo --task regression --model lda", "only classifies"),
        ("reproduce voting-ga --data .", "archive.ics.uci.edu"),
    ],
)
def test_a_users_error_is_one_line(command, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    status, out, errors = command(*arguments.split())
    assert status
    assert (out, errors.count("\n")) == ("", 1)
    assert message in errors


def test_select_assesses_by_default(command):
    status, out, _ = command("select", "--demo", "--generations", 2, "--cv", 2, "--model", "ridge")
    assert status == 0
    assert "classification" in out
    assert "Held-out accuracy" in out


def test_users_text_stays_text(command, tmp_path):
    rng, names = np.random.default_rng(0), ["=1+1", "[red]$\\x$", "@kind", "self", "y"]
    columns = [
        rng.random(40),
        rng.random(40),
        rng.choice(["=A1", "b", "c"], 40),
        np.arange(40) % 8,
        rng.random(40),
    ]
    pd.DataFrame(dict(zip(names, columns, strict=True))).to_csv(tmp_path / "in.csv", index=False)
    options = (
        "--target",
        "y",
        "--groups",
        "self",
        "--min-features",
        3,
        "--generations",
        1,
        "--out",
        tmp_path,
    )
    status, out, _ = command("select", tmp_path / "in.csv", *options)
    assert status == 0
    assert all(f"  {name}\n" in out for name in names[:3])
    reduced = pd.read_csv(tmp_path / "reduced.csv")
    assert list(reduced.columns) == ["'=1+1", names[1], "'@kind", "self", "y"]
    assert set(reduced["'@kind"]) == {"'=A1", "b", "c"}
    assert reduced["y"].to_numpy() == pytest.approx(columns[-1], rel=1e-14)
    assert (tmp_path / "feature_frequency.png").exists()


@posix_only
@pytest.mark.parametrize("arguments", ["evolve", "search", "select --demo"])
def test_ctrl_c_gives_the_best_so_far(tmp_path, arguments):
    line = [
        sys.executable,
        "-m",
        "evobit",
        *arguments.split(),
        "--generations",
        "9999999",
        "--checkpoint",
        tmp_path,
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background jobs inherit an ignored SIGINT.
    with subprocess.Popen(
        line,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as child:
        saves = set()
        while len(saves) < 3 and child.poll() is None:
            time.sleep(0.05)
            saves |= {path.stat().st_size for path in tmp_path.glob("*.npz")}
        os.killpg(child.pid, signal.SIGINT)
        out, errors = child.communicate(timeout=100)
    assert "cut short" in out
    assert errors == ""


@posix_only
def test_a_terminal_gets_a_progress_bar():
    import pty

    reader, terminal = pty.openpty()
    line = [sys.executable, "-m", "evobit", "evolve", "--generations", "2", "--cells", "21"]
    subprocess.run(
        line,
        stderr=terminal,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"TERM": "xterm"},
        check=True,
    )
    os.set_blocking(reader, False)
    assert b"Evolving" in os.read(reader, 4096)


def test_a_commands_workers_keep_libraries_warnings_to_themselves():
    program = """
import warnings
from evobit import _parallel, cli
cli.evobit.command("warn")(lambda: print(*_parallel.fan_out(warnings.warn, "ab", n_jobs=2)))
cli.main()
"""
    ran = subprocess.run([sys.executable, "-c", program, "warn"], capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("None None\n", "")


@pytest.mark.parametrize(
    ("name", "option", "choices"),
    [
        ("evolve", "task", BUILT_IN),
        ("evolve", "plan", schedules.NAMES),
        ("evolve", "distribution", plans.DISTRIBUTIONS),
        ("evolve", "boundary", stepping.BOUNDARIES),
        ("evolve", "strategy", STRATEGIES),
        ("select", "strategy", ["auto", *STRATEGIES]),
    ],
)
def test_a_command_offers_the_choices_of_the_python_call(name, option, choices):
    [offered] = [p.type.choices for p in evobit.commands[name].params if p.name == option]
    assert list(offered) == list(choices)
