import json
import pickle
import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

from solvers.configuration import catalogue, configure, parse_settings
from solvers.errors import InputError


def test_a_configuration_nests_policies_parameters_and_value_orders():
    root = configure(" static( chs+max, ucb1(pick/dom(variant=2),rand), weights=[1, 3] )").root
    assert [arm.text for arm in root.arms] == ["chs+max", "ucb1(pick/dom(variant=2),rand)"]
    assert root.parameters == {"weights": [1, 3]}
    assert (root.value.name, root.arms[0].value.name) == ("min", "max")
    assert root.arms[1].arms[0].parameters == {"variant": 2}


def test_default_depends_on_the_profile_and_takes_another_value_order():
    assert configure("default", "plain").root.name == "dom"
    assert configure("default+max").root.value.name == "max"
    assert configure("default", options={"value": "max"}).root.value.name == "max"
    assert configure("dom+rand", inherited={"value": "max"}).root.value.name == "rand"


def test_an_option_may_set_a_parameter():
    configuration = configure("egreedy(chs,cacd)", options=parse_settings(["epsilon=0.3"]))
    assert configuration.root.parameters == {"epsilon": 0.3}


def test_the_definition_holds_every_option_and_survives_travel():
    configuration = configure("ucb1(activity,cacd)", "luby", parse_settings(["nogoods=True"]))
    definition = json.loads(json.dumps(configuration.definition()))
    assert definition["options"].keys() == catalogue()["options"].keys()
    assert definition["options"]["nogoods"] is True
    assert pickle.loads(pickle.dumps(configuration)) == configuration


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("cadc", {}, "did you mean 'cacd'"),
        ("DOM", {}, "did you mean 'dom'"),
        ("defualt", {}, "did you mean 'default'"),
        ("ucb(chs,cacd)", {}, "did you mean 'ucb1'"),
        ("chs+mx", {}, "did you mean 'max'"),
        ("ucb1", {}, "needs arms"),
        ("chs(cacd)", {}, "takes no arms"),
        ("ucb1(chs,", {}, "expected a name at character 10"),
        ("ucb1(chs))", {}, "expected the end"),
        ("", {}, "expected a name"),
        ("chs+min+max", {}, "cannot have a value order"),
        ("pick/dom(variant=4)", {}, "choco5 or 0 or 1"),
        ("pick/dom(varient=1)", {}, "did you mean 'variant'"),
        ("egreedy(chs,cacd,epsilon=2)", {}, "from 0 to 1"),
        ("static(chs,cacd,dom)", {}, "a weight for each arm"),
        ("static(chs,cacd,weights=[1,-1])", {}, "from 0"),
        ("ucb1(" * 5000, {}, "at most 20 deep"),
        ("a\0.json", {}, "null character"),
        ("a\0.py:Mine", {}, "null character"),
        ("files (2)/hh.json", {}, "in quotes"),
        ("mine.py", {}, "name a class"),
        ("absent.py:Mine", {}, "absent.py: No such file"),
        ("chs", {"nogood": True}, "did you mean 'nogoods'"),
        ("chs", {"nogoods": 1}, "takes true or false"),
        ("chs", {"cutoff": 0}, "from 1"),
        ("chs", {"growth": float("nan")}, "must be a number"),
        ("chs", {"restarts": "lubi"}, "did you mean 'luby'"),
        ("default", {"default": "ucb1(default,chs)"}, "cannot stand for itself"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_configuration_gets_its_cause(text, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        configure(text, options=options)


def test_a_misspelt_profile_gets_the_nearest():
    with pytest.raises(InputError, match="did you mean 'tuned'"):
        configure("chs", "tune")


def test_any_text_is_a_configuration_or_an_input_error():
    rng = random.Random(0)
    pieces = [*"()()[],,+=:\"' \0~", "chs", "ucb1(", "static(chs,dom,weights=", "rotate(chs,every="]
    pieces += ["default", "min", "1e999", "[1,2]", "9" * 400, "pick/dom(variant=", "null", "{}"]
    accepted = 0
    for _ in range(5000):
        with suppress(InputError):
            json.dumps(configure("".join(rng.choices(pieces, k=rng.randint(1, 6)))).definition())
            accepted += 1
    assert accepted > 10


def test_the_manual_names_everything_in_the_catalogue():
    docs = Path(__file__).parents[2] / "docs/reference"
    manual = "".join(
        (docs / f"{page}.md").read_text() for page in ("search", "local-search", "optimisation")
    )
    assert [
        name for part in catalogue().values() for name in part if f"`{name}`" not in manual
    ] == []


@pytest.mark.parametrize(
    ("text", "profile", "options", "cause"),
    [
        ("ucb1(dom,cacd)", "plain", {}, "policy ucb1.*no restarts"),
        ("ucb1(dom,cacd)", "luby", {"restarts": "none"}, "no restarts"),
        ("dom+rotate(min,max)", "classic", {}, "policy rotate"),
        ("dom", "plain", {"value": "rotate(min,max)"}, "policy rotate"),
        ("default", "plain", {"default": "moss(dom,chs)"}, "no restarts"),
        ("ucb1(chs)", "luby", {}, "one arm"),
        ("dom", "plain", {"cutoff": 5}, "option cutoff.*no restarts"),
        ("dom", "plain", {"nogoods": True}, "no restarts"),
        ("dom", "luby", {"growth": 2}, "no factor"),
        ("dom", "luby", {"cycle": 2}, "only geometric"),
        ("chs", "luby", {"flush": 5}, "forgets"),
        ("frba", "luby", {"flush": 5}, "forgets"),
        ("cacd", "luby", {"flush": 0, "flush_every": 5}, "`flush` is 0"),
        ("dom", "plain", {"ties": "first"}, "ties"),
        ("cacd", "luby", {"learning": "isolated"}, "no arms"),
        ("cacd", "luby", {"compile": True}, "no class"),
        ("cacd", "luby", {"trace": 3}, "no trained file"),
        ("cacd", "luby", {"default": "chs"}, "text settles"),
        ("ucb1(cacd+max,dom+min)", "luby", {"value": "rand"}, "text settles"),
        ("egreedy(chs,cacd,epsilon=0.5)", "luby", {"epsilon": 0.2}, "text settles"),
        ("local(tabu)", "tuned", {"last_conflict": 2}, "local search"),
    ],
)
def test_what_can_have_no_effect_is_refused(text, profile, options, cause):
    with pytest.raises(InputError, match=cause):
        configure(text, profile, options)


def test_a_profile_or_an_experiment_may_set_what_has_no_effect():
    assert configure("default", "tuned", {"restarts": "none", "nogoods": False}).root.arms
    assert configure("dom", "plain", inherited={"cutoff": 5}).idle(["cutoff", "split"]).keys() == {
        "cutoff"
    }


def test_counting_refuses_a_policy_but_not_the_default():
    configure().require_effects(counting=True)
    with pytest.raises(InputError, match="all solutions"):
        configure("ucb1(chs,cacd)").require_effects(counting=True)


def test_every_path_to_a_file_gives_one_definition(tmp_path):
    (tmp_path / "deep (1)").mkdir()
    (tmp_path / "cos.py").write_text(
        "from solvers.heuristics.base import VariableOrder\nclass Cos(VariableOrder): pass\n"
    )
    ways = [("cos.py", ""), ("./cos.py", ""), ("../cos.py", "deep (1)"), (tmp_path / "cos.py", "")]
    found = [
        configure(f'ucb1("{path}":Cos, chs)', base=tmp_path / base).definition()
        for path, base in ways
    ]
    assert found == [configure("ucb1(cos.py:Cos,chs)", base=tmp_path).definition()] * 4
