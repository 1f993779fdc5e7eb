"""Follows each page of the manual from top to bottom, in a folder of tiny files."""

import json
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import tomli_w

from harness.experiment import load_experiment
from harness.runner import run_experiment
from harness.store import load
from tests.manual.pages import PAGES, blocks, command, text

STUDY = "takes minutes; tests/studies and tests/local run each study small"
SET_UP = "installs and compiles; tests/install and .ci/try-install do that"
# A shell line, or another block, that holds these words is only checked for its syntax and options.
NOT_RUN = {
    "python3 run.py": SET_UP,
    "pip install": SET_UP,
    "source .venv/bin/activate": SET_UP,
    "arena study ": STUDY,
    ".PUBLISHED": STUDY,
    "--scheduler tls://": "needs a scheduler; tests/runner starts one",
    "[cluster]\n": "needs a batch system; tests/runner has a stand-in",
    "3600": "takes an hour; tests/tuning tunes for a moment",
    "--set compile=true": "takes a build; tests/search/test_compiled_classes.py has one",
    "mine.jar": "needs the reader's own jars",
}
# Replaced before running, to keep the size small or to name a file that is there.
REPLACED = {
    "arena init ": "arena init && sed -i 's|^instances = .*|instances = [\"suite/\"]|' *.toml ",
    "--until 08:00 &": "--until 08:00 & wait $!",
    "100.10.15%.25% --figures": "8.3.50%.25% --samples 1000 --figures",
    "landscape instance.xml": "landscape instance.xml --samples 1000",
    "report results/demo": "report results/night",
    "--count 10 ": "--count 1 ",
    "RB n=32 ": "RB n=12 ",
    "--install-completion ": "--install-completion && true ",  # keeps bash as the parent
    '"instances/demo"': '"suite/"',
    "n = 50, m = 5, kappa = 0.95, count = 60": "n = 20, m = 4, kappa = 0.95, count = 4",
    "options = { compile = true }\n": "",
    "--budget 120 ": "--budget 0.3 -j 1 ",
    "sample = 0.2": "sample = 1.0",
    '"suite/"]\nentrants = ["local': '"instance.xml"]\nentrants = ["local',
    "night results/imported": "night results/theirs",
}
# Blocks that the page has the reader save.
SAVED = {
    ("docs/guides/tables.md", "csv"): "known.csv",
    ("docs/guides/add-heuristic.md", "python"): "mine.py",
    ("docs/guides/story.md", "python"): "mine.py",
    ("docs/reference/optimisation.md", "python"): "mine.py",
    ("docs/reference/trained-files.md", "json"): "hh.json",
}
# Pages whose `arena` lines need no shell, and are too many to start a process for each.
IN_PROCESS = {
    *(f"docs/guides/{name}.md" for name in ("campaigns", "tables", "page", "story", "timeline")),
    *(f"docs/guides/{name}.md" for name in ("training", "pairs", "import-export", "landscape")),
    *(f"docs/reference/{name}.md" for name in ("optimisation", "search", "learning", "classic")),
}
USUAL = {"instances": ["suite/"], "entrants": ["dom"]}


def assert_training_keeps_its_word(printed):
    for word in ("W(mean)", "R(mean)", "W(best)", "Gap closed", "CPU s", "BEST", "Validation cost"):
        assert word in printed
    work = Path("hh.training")
    assert {path.name for path in work.glob("figures/*.png")} == {"decisions.png", "learning.png"}
    assert json.loads((work / "held-out.json").read_text())["held_out"][-1]["gap_closed"] == 1
    assert json.loads(Path("lvq.json").read_text())["method"] == "lvq"


def steps(page):
    for language, code in blocks(page):
        if language == "sh":
            yield from ((language, line) for line in re.split(r"(?<!\\)\n", code) if line)
        elif language == "console":
            yield from ((language, part) for part in re.split(r"^\$ ", code, flags=re.M)[1:])
        else:
            yield language, code


def save_experiment(code):
    """A block may show only a part of a file."""
    keys = tomllib.loads(code)
    lacking = {}
    if not keys.keys() & {"instances", "generate", "model"}:
        lacking["instances"] = USUAL["instances"]
    if not keys.keys() & {"entrants", "entrant"}:
        lacking["entrants"] = USUAL["entrants"]
    Path("experiment.toml").write_text(tomli_w.dumps(lacking) + code)
    return load_experiment("experiment.toml")


def check(language, code, shell):
    if language == "toml":
        save_experiment(code)
    elif language == "python":
        compile(code, "the block", "exec")
    else:
        assert shell(f"bash -n -c {shlex.quote(code)}", Path()) == (0, "")
        program, name, *words = [*shlex.split(code, comments=True), "", ""]
        if program == "arena":
            command(name).make_context(name, words[:-2])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_a_page_works_as_written(page, desk, shell, command_line, need, tmp_path, monkeypatch):
    shutil.copytree(desk, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for language, code in blocks(page):
        if (page, language) in SAVED:
            saved = Path(SAVED[page, language])
            grows = language == "python" and saved.exists()
            saved.write_text(f"{saved.read_text()}\n{code}" if grows else code)
    names, printed, every = {}, "", list(steps(page))
    for at, (language, code) in enumerate(every):
        if any(words in code for words in NOT_RUN):
            check(language, code, shell)
            continue
        for usual, small in REPLACED.items():
            code = code.replace(usual, small)
        if '"ace"' in code:
            need("java")
        if language == "toml":
            experiment = save_experiment(code)
            if not any("experiment.toml" in then for _, then in every[at + 1 : at + 2]):
                run_experiment(experiment, f"results/block-{at}", quiet=True)
        elif language == "python":
            exec(code, names)
        elif page in IN_PROCESS and language == "sh" and re.match(r"arena [^*|&>$]*$", code):
            done = command_line("", *shlex.split(code.replace("\\\n", ""), comments=True)[1:])
            assert done.code == 0, f"{code}\n{done}"
            printed += done.out + done.err
        elif language in ("sh", "console"):
            line, _, shown = code.partition("\n") if language == "console" else (code, "", "")
            status, output = shell(line, tmp_path)
            assert output == shown if shown else status == 0, f"{line}\n{output}"
            printed += output
        else:
            assert (page, language) in SAVED, f"nothing runs a block of {language}"
    assert "UNSUPPORTED" not in printed and "UNKNOWN" not in printed, printed
    if page == "docs/guides/training.md":
        assert_training_keeps_its_word(printed)
    for database in tmp_path.glob("results/*/results.sqlite"):
        assert set(load(database.parent).runs.outcome) == {"solved"}, database


def test_every_exception_is_still_called_for():
    manual = "".join(code for page in PAGES for _, code in blocks(page))
    assert [words for words in NOT_RUN | REPLACED if words not in manual] == []
    assert [page for page, language in SAVED if f"```{language}" not in text(page)] == []
