import lzma

import pandas as pd
import pytest

from harness.store import load

CSP = {
    "right": ("honest()", "solved"),
    "exit_10": ("honest(); sys.exit(10)", "solved"),
    "invalid": ('say("s SATISFIABLE", v("1 1 2"))', "wrong"),
    "outside": ('say("s SATISFIABLE", v("0 1 3"))', "wrong"),
    "too_few": ('say("s SATISFIABLE", v("0 1"))', "wrong"),
    "no_solution": ('say("s SATISFIABLE")', "wrong"),
    "cut_off": ('say("s SATISFIABLE", v("0 1 2")[:-20])', "wrong"),
    "refuted": ('say("s UNSATISFIABLE")', "wrong"),
    "both": ('say("s UNSATISFIABLE", "s SATISFIABLE", v("0 1 2"))', "wrong"),
    "unsupported": ('say("s UNSUPPORTED"); sys.exit(1)', "unsupported"),
    "unknown": ('say("s UNKNOWN")', "gave up"),
    "misspelt": ('say("s SAT", v("0 1 2"))', "gave up"),
    "on_stderr": ("sys.stdout = sys.stderr; honest()", "gave up"),
    "raises": ('raise ValueError("oops")', "crashed"),
    "segfault": ("os.kill(os.getpid(), signal.SIGSEGV)", "crashed"),
    "no_heap": ('sys.exit("java.lang.OutOfMemoryError: Java heap space")', "out of memory"),
    "reads_stdin": ("assert sys.stdin.read() == ''; honest()", "solved"),
    "litters": ("assert not os.listdir(); os.mkdir('d'); os.chmod('.', 0); honest()", "solved"),
    "vandal": ("honest(); open(sys.argv[1], 'w').close()", "solved"),
    "coloured": (
        r'say("\x1b[32ms SATISFIABLE\x1b[0m\r", "\x1b[1m" + v("0 1 2") + "\r")',
        "solved",
    ),
    "tput": (r'say("\x1b[38:5:2ms SATISFIABLE\x1b(B\x1b[m", v("0 1 2"))', "solved"),
    "progress": (r'say("c 50%\rs SATISFIABLE", v("0 1 2"))', "solved"),
    "not_utf8": (r'os.write(1, b"c \xff\xfe\n"); honest()', "solved"),
    "several": ('say(v("0 0 0"), "s SATISFIABLE", v("2 1 0"))', "solved"),
    "no_newline": ('print(v("0 1 2")); print("s SATISFIABLE", end="")', "solved"),
    "split": (
        'say("s SATISFIABLE", "v <instantiation><list>a b", "v c</list><val",'
        ' "v ues>0 1 2</values></inst", "v antiation>")',
        "solved",
    ),
    "chatty": ('say("c x" * 10**6); honest(); say(*["c blah"] * 10**6)', "solved"),
}


def test_each_way_to_end_is_told_apart(bench):
    runs = bench.run({name: body for name, (body, _) in CSP.items()}).set_index("entrant")
    assert runs.outcome.to_dict() == {name: outcome for name, (_, outcome) in CSP.items()}
    assert runs.verified[runs.solved].all()
    assert "ne(a,b)" in runs.message["invalid"]
    assert runs.message["raises"] == "exit code 1: ValueError: oops"
    assert "has a verified solution" in runs.message["refuted"]
    log = load(bench.out).log(runs.run["chatty"])
    assert len(log) < 70_000 and "s SATISFIABLE" in log and "<values>0 1 2" in log


COP = {
    "optimal": ('say("o 2", "o 0", "s OPTIMUM FOUND", v("0 1 2"))', "solved", 0),
    "beaten": ('say("o 1", "s OPTIMUM FOUND", v("1 0 2"))', "wrong", 1),
    "false_cost": ('say("o 0", "s OPTIMUM FOUND", v("2 1 0"))', "wrong", 2),
    "unproved": ('say("o 1", "s SATISFIABLE", v("1 0 2"))', "gave up", 1),
    "in_grace": ('on_term("s SATISFIABLE", v("1 0 2")); say("o 1"); burn(9)', "timeout", 1),
    "late_bound": (
        'on_term("o 0", "s OPTIMUM FOUND", v("0 1 2")); say("o 2"); burn(9)',
        "timeout",
        2,
    ),
    "all_late": ('on_term("o 0", "s SATISFIABLE", v("0 1 2")); burn(9)', "timeout", None),
    "bound_alone": ('say("o 0"); burn(9)', "timeout", None),
    "earlier": ('say("o 2", v("2 1 0"), "o 0", v("0 1 2")[:30]); burn(9)', "timeout", 2),
}


def test_a_bound_counts_if_it_came_in_time_and_a_solution_bears_it_out(bench):
    solvers = {name: body for name, (body, _, _) in COP.items()}
    runs = bench.run(solvers, "min.xml", {"cpu_s": 0.3})
    found = {
        run.entrant: (run.outcome, None if pd.isna(run.objective) else run.objective)
        for run in runs.itertuples()
    }
    assert found == {name: case[1:] for name, case in COP.items()}
    assert set(runs.status[runs.outcome == "timeout"]) == {"SAT", "UNKNOWN"}
    bounds = load(bench.out).bounds().groupby("entrant", observed=True).objective.agg(list)
    assert (bounds["optimal"], bounds["late_bound"], bounds["earlier"]) == ([2, 0], [2], [2])


@pytest.mark.parametrize("answer", ['"s UNSATISFIABLE"', '"s SATISFIABLE", v("0 1 2")'])
def test_an_answer_after_the_limit_is_unsolved(bench, answer):
    run = bench.one(f"on_term({answer}); burn(9)", cpu_s=0.2)
    assert (run.outcome, run.status, run.solved) == ("timeout", "UNKNOWN", False)


LINGERERS = {
    "whole": ('say("o 0", "s OPTIMUM FOUND", v("0 1 2"))', "solved"),
    "takes_it_back": ('on_term("s UNKNOWN"); say("s OPTIMUM FOUND", v("0 1 2"))', "solved"),
    "refuted": ('say("s UNSATISFIABLE")', "wrong"),
    "unproved": ('say("o 0", "s SATISFIABLE", v("0 1 2"))', "timeout"),
    "late_verdict": ('on_term("s OPTIMUM FOUND"); say("o 0", v("0 1 2"))', "timeout"),
    "late_solution": ('on_term(v("0 1 2")); say(v("1 0 2"), "s OPTIMUM FOUND")', "timeout"),
    "lost_solution": ('say("o 1", v("1 0 2"), "o 0", "s OPTIMUM FOUND")', "timeout"),
}


def test_a_whole_answer_in_time_counts_though_the_solver_stays(bench):
    solvers = {name: f"{body}; burn(9)" for name, (body, _) in LINGERERS.items()}
    runs = bench.run(solvers, "min.xml", {"cpu_s": 0.3}).set_index("entrant")
    assert runs.outcome.to_dict() == {name: case[1] for name, case in LINGERERS.items()}
    assert runs.cpu_s["whole"] < 0.3 and "did not end" in runs.message["whole"]
    assert not bench.survivors()


def test_a_bad_instance_is_recorded_and_the_rest_go_on(bench):
    (bench.folder / "cut.xml").write_text((bench.folder / "sat.xml").read_text()[:150])
    runs = bench.run({"it": "honest()"}, ["cut.xml", "sat.xml"]).set_index("instance")
    assert runs.outcome.to_dict() == {"cut": "bad instance", "sat": "solved"}
    assert "cut.xml" in runs.message["cut"]


XCSP2 = """<instance><presentation format="XCSP 2.1"/>
<domains nbDomains="1"><domain name="D" nbValues="3">0..2</domain></domains>
<variables nbVariables="3"><variable name="a" domain="D"/><variable name="b" domain="D"/>
<variable name="c" domain="D"/></variables><constraints nbConstraints="1">
<constraint name="C" arity="3" scope="a b c" reference="global:allDifferent"/>
</constraints></instance>"""


def test_a_solver_gets_plain_xcsp3_unless_it_asks_for_the_original(bench):
    (bench.folder / "-é; old.xml.lzma").write_bytes(lzma.compress(XCSP2.encode()))
    body = """
        if b'format="XCSP3"' in open(sys.argv[1], "rb").read(): say("s SATISFIABLE", v("0 1 2"))
        else: say("s UNSUPPORTED")
    """
    raw = bench.solver("raw", body) | {"input": "original"}
    runs = bench.run({"plain": body, "raw": raw}, "*.lzma").set_index("entrant")
    assert runs.outcome.to_dict() == {"plain": "solved", "raw": "unsupported"}
    assert set(runs.instance) == {"-é; old"}


def test_arguments_reach_the_solver_as_they_are(bench):
    words = ["$(touch x); *", "{seed}", "-t={cpu_s}", "{{seed}}", "${HOME}", "{depth}"]
    table = bench.solver("it", "say(sys.argv[2:])", *words) | {"options": {"depth": [1, 2]}}
    runs = bench.run({"it": table}, seeds=7).set_index("entrant")
    said = load(bench.out).log(runs.run["it[depth=2]"])
    assert said.strip() == str(["$(touch x); *", "7", "-t=20", "{seed}", "${HOME}", "2"])


def test_no_answer_counts_on_an_instance_that_arena_cannot_check(bench):
    text = (bench.folder / "sat.xml").read_text()
    (bench.folder / "real.xml").write_text(text.replace('id="a"', 'id="a" type="real"'))
    run = bench.one('say("s UNSATISFIABLE")', "real.xml")
    assert run.outcome == "unsupported" and "cannot check" in run.message


def test_paths_among_the_arguments_start_from_the_experiment(bench):
    (bench.folder / "lib").mkdir()
    words = ["--with=min.xml", "lib/", "lib", "{here}/a.jar:b"]
    runs = bench.run({"it": bench.solver("it", "say(*sys.argv[2:])", *words)})
    said = load(bench.out).log(runs.run[0]).replace(str(bench.folder), "HERE")
    assert said.split() == ["--with=HERE/min.xml", "HERE/lib/", "lib", "HERE/a.jar:b"]


def test_an_ascii_locale_can_print_any_name(bench, monkeypatch):
    bench.run({"naïve": "honest()"})
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "naïve" in bench.arena("status", "out")
