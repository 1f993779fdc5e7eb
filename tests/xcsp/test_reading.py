import bz2
import gzip
import lzma
import random
import re

import numpy as np
import pytest

from harness.xcsp import is_instance_file, is_xcsp3, open_instance, read
from harness.xcsp.parsing import document
from harness.xcsp.parsing.rows import integer_rows
from harness.xcsp.writing.plain import copy_plain
from solvers.errors import InputError
from solvers.model.constraint import STAR, Group, Table
from solvers.model.expressions import Call, Var
from tests.random_models import brute_force, random_model

SMALL = """<instance format="XCSP3" type="CSP">
  <variables> <array id="x" size="[3]" note="été"> 0..2 </array> </variables>
  <constraints>
    <allDifferent> x[0] x[1..2] </allDifferent>
    <extension> <list> x[0] x[1] </list> <supports> (0,1)(1,1)(2,*) </supports> </extension>
  </constraints>
</instance>
"""
SOLUTIONS = [(0, 1, 2), (2, 0, 1), (2, 1, 0)]
SAVED = {
    "a.xml.xz": lzma.compress,
    "a.xml.lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE),
    "A.XML.GZ": gzip.compress,
    "a.xml.bz2": bz2.compress,
    "crlf.xml": lambda data: data.replace(b"\n", b"\r\n"),
    "bom é.xml": lambda data: b"\xef\xbb\xbf" + data,
    "utf16.xml": lambda data: data.decode().encode("utf-16"),
    "latin.xml": lambda data: (
        b'<?xml version="1.0" encoding="ISO-8859-1"?>' + data.decode().encode("latin-1")
    ),
    "windows.XCSP3": lambda data: (
        b'<?xml version="1.0" encoding="windows-1252"?>' + data.decode().encode("cp1252")
    ),
    "accents.xml": lambda data: data.replace(b"x[", "é[".encode()).replace(b'"x"', '"é"'.encode()),
    "comments.xml": lambda data: data.replace(b"] x", b"] <!-- y --> x").replace(
        b")(", b")<!-- (0,2) -->("
    ),
    "spaced.xml": lambda data: data.replace(b",", b" , ").replace(b")(", b" )\n\t( "),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name](SMALL.encode()))
    assert is_instance_file(tmp_path / name)
    assert is_xcsp3(tmp_path / name)
    assert brute_force(read(tmp_path / name)) == SOLUTIONS


@pytest.mark.parametrize("name", SAVED)
def test_a_solver_gets_utf8_however_the_file_was_saved(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name](SMALL.encode()))
    copy_plain(tmp_path / name, copy := tmp_path / "copy.xml")
    assert "été" in copy.read_text("utf-8") and brute_force(read(copy)) == SOLUTIONS


def test_an_archive_opens_as_its_xml(tmp_path):
    (tmp_path / "a.xml.xz").write_bytes(lzma.compress(SMALL.encode()))
    with open_instance(tmp_path / "a.xml.xz") as stream:
        assert stream.read() == SMALL.encode()


@pytest.mark.parametrize("name", ["README.md", "notes.txt.gz", "._a.xml", "xml", "a.xml.bak"])
def test_other_files_are_not_instances(name):
    assert not is_instance_file(name)


def test_where_the_stream_is_cut_makes_no_difference(read_text, monkeypatch):
    rng = random.Random(1)
    monkeypatch.setattr(document, "_PROLOGUE_CHUNKS", 100)
    for form in ["group", "group_of_sums", "logic", "slide", "extension"] * 3:
        text = random_model(rng, form)
        monkeypatch.setattr(document, "_CHUNK_BYTES", 1 << 16)
        whole = brute_force(read_text(text))
        monkeypatch.setattr(document, "_CHUNK_BYTES", rng.randint(1, 40))
        assert brute_force(read_text(text)) == whole


def test_a_large_group_is_one_object_that_knows_its_lines(model):
    rows = "".join(f"\n<args> x[{i % 3}] {i} </args>" for i in range(70_000))
    problem = model(f"<group><intension> ne(%0,%1) </intension>{rows}</group>")
    (group,) = problem.constraints
    assert group.is_variable == (True, False)
    assert group.arguments.tolist() == [[i % 3, i] for i in range(70_000)]
    assert list(problem.origins[0].lines) == list(range(4, 70_004))


def test_a_long_run_of_intensions_becomes_groups_with_the_same_members_and_lines(model):
    rng = random.Random(5)
    shapes = ["ne({},{})", "le (add( {} ,2),\t{})", "in({},set(1,{}))", "or(eq({},1),eq({},0))"]
    leaves = ["x[0]", "x[1]", "x[2]", "1"]
    texts = [rng.choice(shapes).format(*rng.choices(leaves, k=2)) for _ in range(3000)]
    alone = [
        f'<block><intension id="c{n}">{text}</intension></block>' for n, text in enumerate(texts)
    ]
    last = '\n<allDifferent> x[] </allDifferent><intension as="c2999"/>'
    expected = model("\n".join(alone) + last)
    found = model("\n".join(alone).replace("<block>", "").replace("</block>", "") + last)

    def by_line(problem):
        return {
            (int(line), constraint.member(row) if isinstance(constraint, Group) else constraint)
            for constraint, origin in zip(problem.constraints, problem.origins, strict=True)
            for row, line in enumerate(origin.lines)
        }

    assert len(found.constraints) < 1030
    assert by_line(found) == by_line(expected)
    for group in (one for one in found.constraints if isinstance(one, Group)):
        scopes = group.arguments[:, np.array(group.is_variable)].tolist()
        assert all(len(set(scope)) == len(scope) for scope in scopes)


@pytest.mark.parametrize(
    "text", ["eq(x[0],z)", "eq(x[0])", "eq(x[0],1", "x[0] x[1]", "", "eq(x[0],1)<a/>", "eq(1,1)1"]
)
def test_a_fault_in_a_long_run_gets_the_message_that_it_gets_alone(text, model):
    messages = []
    for line in ["\n", "<intension> eq(x[0],1) </intension>\n"]:
        with pytest.raises(InputError, match=":1503: ") as error:
            model(f"{line * 1500}<intension>{text}</intension>{line * 9}")
        messages.append(str(error.value))
    assert messages[0] == messages[1]


def test_a_group_splits_by_the_shape_of_its_arguments(model):
    rows = ["x[0] x[1]", "x[0] 1", "x[1..2]", "add(x[0], 1) x[2]", "x[1] 2", "add(x[1],2) x[0]"]
    args = "".join(f"<args> {row} </args>" for row in rows)
    groups = model(f"<group><intension> lt(%0,%1) </intension>{args}</group>").constraints
    assert [type(group) for group in groups] == [Group] * 3
    assert [group.arguments.tolist() for group in groups] == [
        [[0, 1], [1, 2]],
        [[0, 1], [1, 2]],
        [[0, 1, 2], [1, 2, 0]],
    ]


@pytest.mark.parametrize(
    ("template", "rows"),
    [
        ("<sum><list>%0 %1</list><condition>(in,%2)</condition></sum>", ["0..1", "{1,3}"]),
        ("<sum><list>%0 %1</list><condition>%2</condition></sum>", ["(le,2)", "(ne,x[0])"]),
        ("<ordered><list>%0 %1</list><operator>%2</operator></ordered>", ["le", "gt"]),
        ("<allDifferent><list>%0 %1</list><except>%2</except></allDifferent>", ["0", "1"]),
        (
            "<cardinality><list>%0 %1</list><values>0 1</values>"
            "<occurs>%...</occurs></cardinality>",
            ["0..1 1", "0 1..2"],
        ),
        (
            "<regular><list>%0 %1</list><transitions>(a,0,b)(b,1..2,b)</transitions>"
            "<start>%2</start><final>b</final></regular>",
            ["a", "b"],
        ),
    ],
)
def test_arguments_may_be_ranges_sets_operators_and_states(template, rows, model):
    args = "".join(f"<args> x[{i}..{i + 1}] {row} </args>" for i, row in enumerate(rows))
    spelt = "".join(
        template.replace("%0 %1", f"x[{i}] x[{i + 1}]").replace("%2", row).replace("%...", row)
        for i, row in enumerate(rows)
    )
    expected = brute_force(model(spelt))
    assert expected
    assert brute_force(model(f"<group>{template}{args}</group>")) == expected


def test_equal_tables_and_domains_are_one_object_of_the_smallest_type(model):
    table = "<extension><list> {} </list><supports> (*,-127)(127,1) </supports></extension>"
    variables = '<var id="a"> 0..2 </var><var id="b"> 0..2 </var><var id="c" as="a"/>'
    problem = model(table.format("a b") + table.format("b c"), variables)
    first, second = problem.constraints
    assert first.table is second.table
    assert first.table.cells.dtype == np.int8
    assert problem.domains[0] is problem.domains[1] is problem.domains[2]


def test_a_table_may_be_named_and_used_again(model):
    problem = model(
        '<extension><list> x[0..1] </list><supports id="t"> (0,1)(1,2) </supports></extension>'
        '<extension><list> x[1..2] </list><supports as="t"/></extension>'
    )
    assert brute_force(problem) == [(0, 1, 2)]


def test_undefined_cells_are_no_variables_and_shorthand_passes_over_them(model):
    cells = '<domain for="y[0][1] y[1][]"> 0..2 </domain>'
    problem = model(
        "<allDifferent> y[][] </allDifferent>", f'<array id="y" size="[2][2]">{cells}</array>'
    )
    assert problem.names == ["y[0][1]", "y[1][0]", "y[1][1]"]
    assert len(brute_force(problem)) == 6


def test_a_slide_walks_several_lists_together(model):
    problem = model(
        '<slide><list collect="2"> x[] </list><list> 1 2 </list>'
        "<intension> eq(add(%0,%1),%2) </intension></slide>"
    )
    assert brute_force(problem) == [(0, 1, 1), (1, 0, 2)]


def test_a_long_chain_of_one_operator_is_flattened(model):
    text = "add(" * 2000 + "x[0]" + ",1)" * 2000
    (constraint,) = model(f"<intension> eq({text},2001) </intension>").constraints
    assert constraint.predicate == Call("eq", (Call("add", (Var(0), *[1] * 2000)), 2001))


def test_a_hybrid_table_over_huge_domains_is_not_spelt_out(model):
    problem = model(
        '<extension type="hybrid-1"><list> y[] </list><supports> (≠1,≥5) </supports></extension>',
        '<array id="y" size="[2]"> 0..1000000000 </array>',
    )
    assert [problem.constraints[0].holds(v) for v in [(0, 5), (1, 5), (0, 4)]] == [
        True,
        False,
        False,
    ]


def test_tuples_parse_in_bulk_as_they_do_one_by_one():
    rng = random.Random(2)
    for count in [1, 2, 3, 50, 9000] * 4:
        arity, digits, stars = rng.randint(1, 5), rng.randint(1, 18), rng.choice([0, 0.1])
        cells = [
            "*" if rng.random() < stars else rng.randint(-9, 10 ** rng.randint(0, digits) - 1)
            for _ in range(count * arity)
        ]
        rows = [cells[at : at + arity] for at in range(0, len(cells), arity)]
        text = "".join(f"({','.join(map(str, row))})" for row in rows)
        parsed = Table(integer_rows(text, arity), True).rows
        assert parsed.ravel().tolist() == [STAR if cell == "*" else cell for cell in cells]


@pytest.mark.parametrize(
    "text",
    [
        "(1,2)3(4,5)",
        "(1,2)(3)",
        "(1,,2)",
        "(1,)",
        "(-,1)",
        "(1-2,3)",
        "(--1,2)",
        "(*1,2)",
        "(-*,2)",
        "1(2,3)",
        "(1,2)3",
        "-(1,2)",
        "(1_2,3)",
        "(1,2)(3,4",
        "(1.5,2)",
        "(1,2,3)(4)",
        "(1,2)-(3,4)",
        "(**,1)",
    ],
)
def test_the_bulk_parser_takes_nothing_malformed(text):
    assert integer_rows(text.replace("_", " "), 2) is None


def test_the_bulk_parser_takes_exactly_what_the_grammar_does():
    rng, taken = random.Random(6), 0
    cell = r"(?:\*|-?[0-9]{1,18})"
    for _ in range(4000):
        arity = rng.randint(1, 3)
        cells = ["*", "0", "-7", "12", "345", "-67890", "9" * 17, "-" + "8" * 18]
        rows = [f"({','.join(rng.choices(cells, k=arity))})" for _ in range(rng.randint(1, 3))]
        text = "".join(rows)
        for at in rng.choices(range(len(text) + 1), k=rng.randint(0, 2)):
            text = text[:at] + rng.choice([*"(),*-1x", ")(", ""]) + text[at + rng.randint(0, 1) :]
        found = integer_rows(text, arity)
        if re.fullmatch(rf"(\({','.join([cell] * arity)}\))*", text):
            taken += 1
            expected = [STAR if word == "*" else int(word) for word in re.findall(cell, text)]
            assert Table(found, True).rows.ravel().tolist() == expected
        else:
            assert found is None, text
    assert 1000 < taken < 3000


def test_every_small_file_of_the_corpus_reads(shared):
    files = [f for f in (shared / "corpus").rglob("*") if is_instance_file(f)]
    small = [file for file in files if file.stat().st_size < 20_000]
    assert small
    for file in small:
        problem = read(file)
        assert len(problem.origins) == len(problem.constraints) > 0
        assert (problem.objective is not None) == (file.parent.name == "cop"), file
