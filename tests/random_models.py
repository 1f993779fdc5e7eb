"""Tiny random XCSP3 models of every form, each with its meaning written apart from the product.

A form takes a `Draw`, and gives a constraint's text and a test of the values of x[0], x[1], ...
"""

import operator
import re
from collections import Counter
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from math import prod

from solvers.model.constraint import Group, satisfied

FORMS = {}
OBJECTIVES = ["variable", "expression", "sum", "product", "minimum", "maximum", "nValues"]
ORDERS = {"lt": operator.lt, "le": operator.le, "ge": operator.ge, "gt": operator.gt}
RELATIONS = {**ORDERS, "eq": operator.eq, "ne": operator.ne}
ARITHMETIC = {
    "neg": (1, operator.neg),
    "abs": (1, abs),
    "sqr": (1, lambda a: a * a),
    "sub": (2, operator.sub),
    "dist": (2, lambda a, b: abs(a - b)),
    "div": (2, lambda a, b: int(a / b)),
    "mod": (2, lambda a, b: a - b * int(a / b)),
    "add": (None, lambda *terms: sum(terms)),
    "mul": (None, lambda *terms: prod(terms)),
    "min": (None, min),
    "max": (None, max),
}
LOGIC = {
    "not": (1, lambda a: not a),
    "imp": (2, lambda a, b: b or not a),
    "and": (None, lambda *truths: all(truths)),
    "or": (None, lambda *truths: any(truths)),
    "xor": (None, lambda *truths: sum(truths) % 2 == 1),
    "iff": (None, lambda *truths: all(truths) or not any(truths)),
}


@dataclass
class Term:
    text: str
    value: object  # a function of the variables' values

    def __str__(self):
        return self.text


@dataclass
class Case:
    text: str
    domains: list
    holds: object
    cost: object


def random_model(rng, form=None, *, objective=None):
    """XCSP3 text. `form` is a key of FORMS; `objective` is in OBJECTIVES, or False for none."""
    return random_case(rng, form, objective=objective, undefined=True).text


def brute_force(problem):
    """Every solution, as a tuple of values."""
    parts = [p for c in problem.constraints for p in (c.members() if isinstance(c, Group) else [c])]
    return [v for v in product(*problem.domains) if all(satisfied(part, v) for part in parts)]


def random_case(rng, form=None, *, objective=None, plain=False, undefined=False):
    """`plain` keeps to lists of distinct variables, which other tools read too.

    `undefined` lets the terms of lists divide by zero; `holds` may then raise.
    """
    draw = Draw(rng, plain, undefined)
    names = [form] if form else rng.choices(list(FORMS), k=rng.randint(1, 3))
    everything = list(product(*draw.domains))
    alive = rng.sample(everything, min(len(everything), 300))
    texts, tests = [], []
    for name in names:
        for _ in range(rng.choice([1, 6, 6, 6])):
            text, test = FORMS[name](draw)
            kept = [values for values in alive if truth(test, values)]
            if 0 < len(kept) < len(alive):
                break
        alive = kept
        texts.append(text)
        tests.append(test)
    if objective is None:
        objective = rng.random() < 0.3 and rng.choice(OBJECTIVES)
    goal, cost = draw.objective(objective) if objective else ("", None)
    cells = "".join(
        tag("domain", spaced(domain), **{"for": f"x[{index}]"})
        for index, domain in enumerate(draw.domains)
    )
    body = tag("variables", tag("array", cells, id="x", size=f"[{draw.size}]"))
    body += "\n" + tag("constraints", "\n" + "\n".join(texts) + "\n") + goal
    text = tag("instance", body, format="XCSP3", type="COP" if goal else "CSP")
    return Case(text, draw.domains, lambda v: all(test(v) for test in tests), cost)


def truth(test, values):
    try:
        return bool(test(values))
    except ZeroDivisionError:
        return False


def tag(name, body, /, **attributes):
    written = "".join(f' {k}="{v}"' for k, v in attributes.items() if v is not None)
    return f"<{name}{written}> {body} </{name}>"


def spaced(items):
    return " ".join(map(str, items))


def rows_text(rows):
    return "".join(f"({','.join(map(str, row))})" for row in rows)


def constant(number):
    return Term(str(number), lambda _: number)


def at(terms, values):
    return [term.value(values) for term in terms]


class Draw:
    """The variables of one model, and random parts over them. The last one is 0/1."""

    def __init__(self, rng, plain, undefined):
        self.rng, self.plain, self.undefined = rng, plain, undefined
        self.size = 6 if plain else rng.randint(4, 6)
        self.domains = [self._domain() for _ in range(self.size - 1)] + [[0, 1]]
        while prod(map(len, self.domains)) > 2500:
            max(self.domains, key=len).pop()
        self.all = [Term(f"x[{i}]", operator.itemgetter(i)) for i in range(self.size)]
        self.flag = self.all[-1]

    def _domain(self):
        rng = self.rng
        if self.plain or rng.random() < 0.5:
            return list(range(rng.randint(3, 4)))
        pool = range(-3, 6) if rng.random() < 0.85 else [-70, -1, 0, 1, 2, 64, 200]
        return sorted(rng.sample(pool, rng.choice([1, 2, 3, 4, 4, 5])))

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def odd(self, probability=0.2):
        return not self.plain and self.chance(probability)

    def number(self):
        return self.rng.randint(-2 if self.odd(0.4) else 0, 3)

    def numbers(self, count):
        return self.rng.sample(range(0 if self.plain else -1, 4), count)

    def start(self):
        return self.rng.choice([1, -1]) if self.odd(0.3) else None

    def variable(self):
        return self.rng.choice(self.all)

    def term(self):
        if self.odd(0.15):
            return constant(self.number())
        return self.integer(1, self.undefined) if self.odd(0.15) else self.variable()

    def terms(self, count=None):
        count = count or self.rng.randint(1 if self.odd(0.1) else 2, 4)
        if count > self.size or self.odd(0.45):
            return [self.term() for _ in range(count)]
        return self.rng.sample(self.all, count)

    def grid(self, rows, columns):
        terms = self.terms(rows * columns)
        return [terms[row * columns : (row + 1) * columns] for row in range(rows)]

    def amounts(self, count, low=0):
        """Lengths, heights or coefficients: often numbers."""
        if self.chance(0.35):
            return self.terms(count)
        low = low - 1 if self.odd(0.1) else low
        return [constant(self.rng.randint(low, 3)) for _ in range(count)]

    def operand(self, high=3):
        return self.term() if self.chance(0.4) else constant(self.rng.randint(-self.odd(), high))

    def condition(self, high=3, ops=(*RELATIONS, "in", "notin")):
        """`(op,operand)`, and a test of a number and the values."""
        op = self.rng.choice(ops)
        if op in RELATIONS:
            right = self.operand(high)
            return Term(f"({op},{right})", lambda n, v: RELATIONS[op](n, right.value(v)))
        low = self.rng.randint(-self.odd(), high)
        members = range(low, low + self.rng.randint(1, 6))
        text = f"{low}..{members[-1]}"
        if self.chance():
            members = sorted(self.rng.sample(range(-1, high + 2), 2))
            text = f"{{{members[0]},{members[1]}}}"
        return Term(f"({op},{text})", lambda n, _: (n in members) == (op == "in"))

    def integer(self, depth, undefined=True):
        if depth == 0 or self.chance(0.15):
            return constant(self.number()) if self.chance(0.25) else self.variable()
        op = self.rng.choice([*ARITHMETIC, "pow", "if", "boolean"])
        if op == "boolean":
            test = self.boolean(depth - 1)
            return Term(test.text, lambda v: int(test.value(v)))
        if op == "if":
            test = self.boolean(depth - 1)
            a, b = self.integer(depth - 1, undefined), self.integer(depth - 1, undefined)
            return Term(f"if({test},{a},{b})", lambda v: (a if test.value(v) else b).value(v))
        if op == "pow":
            base = self.variable()
            power = self.flag if self.chance(0.3) else constant(self.rng.randint(0, 2))
            return Term(f"pow({base},{power})", lambda v: base.value(v) ** power.value(v))
        arity, apply = ARITHMETIC[op]
        args = [self.integer(depth - 1, undefined) for _ in range(arity or self._arity())]
        if op in ("div", "mod") and (self.plain or not undefined):
            args[1] = constant(self.rng.choice([2, 3] if self.plain else [-2, 2, 3]))
        return Term(op + rows_text([args]), lambda v: apply(*at(args, v)))

    def boolean(self, depth):
        if depth > 0 and self.chance(0.4):
            op = self.rng.choice(list(LOGIC))
            arity, apply = LOGIC[op]
            args = [self._truth(depth - 1) for _ in range(arity or self._arity())]
            return Term(op + rows_text([args]), lambda v: apply(*(truth(a.value, v) for a in args)))
        left, op = self.integer(depth), self.rng.choice([*RELATIONS, "in", "notin"])
        if op in ("in", "notin"):
            members = self.numbers(self.rng.randint(1, 3))
            text = f"{op}({left},set{rows_text([members])})"
            return Term(
                text, lambda v: truth(lambda v: (left.value(v) in members) == (op == "in"), v)
            )
        args = [left, self.integer(max(depth - 1, 0))]
        if op in ("eq", "ne") and self.odd():
            args.append(self.integer(0))

        def compare(v):
            return all(RELATIONS[op](a, b) for a, b in combinations(at(args, v), 2))

        return Term(op + rows_text([args]), lambda v: truth(compare, v))

    def _truth(self, depth):
        if self.odd(0.1):
            return self.integer(depth)
        return self.flag if self.chance(0.15) else self.boolean(depth)

    def _arity(self):
        return self.rng.choice([2, 2, 3])

    def objective(self, kind):
        name = self.rng.choice(["minimize", "maximize"])
        if kind in ("variable", "expression"):
            term = self.variable() if kind == "variable" else self.integer(2, undefined=False)
            return tag("objectives", tag(name, term)), term.value
        undefined, self.undefined = self.undefined, False
        terms = self.terms(3)
        factors = [constant(1)] * 3
        body = tag("list", spaced(terms))
        if self.chance():
            factors = self.terms(3) if self.odd() else [constant(self.number()) for _ in terms]
            body += tag("coeffs", spaced(factors))
        self.undefined = undefined
        fold = {"sum": sum, "product": prod, "minimum": min, "maximum": max}
        aggregate = fold.get(kind, lambda items: len(set(items)))

        def cost(v):
            return aggregate(list(map(operator.mul, at(terms, v), at(factors, v))))

        return tag("objectives", tag(name, body, type=kind)), cost


def form(function):
    FORMS[function.__name__] = function
    return function


def listed(terms, start=None):
    return tag("list", spaced(terms), startIndex=start)


def distinct(items, excepted=()):
    return all(a != b or a in excepted for a, b in combinations(items, 2))


def dot(terms, factors, v):
    return sum(a * b for a, b in zip(at(terms, v), at(factors, v), strict=True))


def exceptions(d):
    excepted = d.numbers(d.rng.randint(1, 1 if d.plain else 2)) if d.chance(0.4) else []
    return excepted, tag("except", spaced(excepted)) if excepted else ""


@form
def intension(d):
    predicate = d.boolean(d.rng.randint(0, 2))
    return tag("intension", tag("function", predicate) if d.odd() else predicate), predicate.value


@form
def extension(d):
    terms, kind = d.terms(d.rng.randint(2, 4)), d.rng.choice(["supports", "conflicts"])
    stars = d.rng.choice([0, 0.2])
    count = d.rng.randint(0 if d.odd() else 2, 3 ** len(terms))
    rows = [["*" if d.chance(stars) else d.number() for _ in terms] for _ in range(count)]

    def test(v):
        values = at(terms, v)
        found = any(all(c in ("*", x) for c, x in zip(row, values, strict=True)) for row in rows)
        return found == (kind == "supports")

    return tag("extension", listed(terms) + tag(kind, rows_text(rows))), test


@form
def unary_extension(d):
    term, kind, low = d.term(), d.rng.choice(["supports", "conflicts"]), d.number()
    text = tag("extension", listed([term]) + tag(kind, f"{low}..{low + 1} {low + 3}"))
    return text, lambda v: (term.value(v) - low in (0, 1, 3)) == (kind == "supports")


@form
def hybrid_extension(d):
    terms, level = d.terms(3), d.rng.randint(1, 2)
    signs = {"≠": "ne", "≤": "le", "≥": "ge", "﹤": "lt", "﹥": "gt", "": "eq"}

    def cell(column):
        k, sign = d.number(), d.rng.choice(list(signs))
        compare, (a, b) = RELATIONS[signs[sign]], [c for c in range(3) if c != column]
        cells = [
            Term("*", lambda x, _: True),
            Term(f"{sign}{k}", lambda x, _: compare(x, k)),
            Term(f"{k}..{k + 1}", lambda x, _: k <= x <= k + 1),
            Term(f"∁{k}..{k + 1}", lambda x, _: not k <= x <= k + 1),
            Term(f"{{{k},{k + 2}}}", lambda x, _: x in (k, k + 2)),
            Term(f"∁{{{k},{k + 2}}}", lambda x, _: x not in (k, k + 2)),
            Term(f"{sign}c{a}", lambda x, row: compare(x, row[a])),
            Term(f"{sign}c{b}-1", lambda x, row: compare(x, row[b] - 1)),
            Term(f"{sign}c{a}+c{b}", lambda x, row: compare(x, row[a] + row[b])),
        ]
        return d.rng.choice(cells[: 6 if level == 1 else 9])

    rows = [[cell(column) for column in range(3)] for _ in range(d.rng.randint(1, 3))]
    kind = "conflicts" if d.odd() else "supports"

    def test(v):
        xs = at(terms, v)
        found = any(all(c.value(x, xs) for c, x in zip(row, xs, strict=True)) for row in rows)
        return found == (kind == "supports")

    body = listed(terms) + tag(kind, rows_text(rows))
    return tag("extension", body, type=f"hybrid-{level}"), test


def spells(arcs, state, finals, word):
    if not word:
        return state in finals
    return any(spells(arcs, b, finals, word[1:]) for a, x, b in arcs if (a, x) == (state, word[0]))


@form
def regular(d):
    terms, states = d.terms(), "abc"
    arcs = [(a, x, d.rng.choice(states)) for a in states for x in d.numbers(3)]
    if d.odd(0.5):
        arcs += [(d.rng.choice(states), d.number(), d.rng.choice(states)) for _ in range(3)]
    finals = d.rng.sample(states, d.rng.randint(1, 2))
    body = listed(terms) + tag("transitions", rows_text(arcs))
    body += tag("start", "a") + tag("final", spaced(finals))
    return tag("regular", body), lambda v: spells(arcs, "a", finals, at(terms, v))


@form
def mdd(d):
    terms, arcs, layer = d.terms(), [], ["r"]
    for depth in range(len(terms)):
        nodes = ["t"] if depth == len(terms) - 1 else [f"a{depth}", f"b{depth}"]
        new = [(a, x, d.rng.choice(nodes)) for a in layer for x in d.numbers(d.rng.randint(1, 3))]
        arcs, layer = arcs + new, sorted({b for _, _, b in new})
    text = tag("mdd", listed(terms) + tag("transitions", rows_text(arcs)))
    return text, lambda v: spells(arcs, "r", ["t"], at(terms, v))


@form
def all_different(d):
    terms, (excepted, more) = d.terms(), exceptions(d)
    text = tag("allDifferent", listed(terms) + more if more else spaced(terms))
    return text, lambda v: distinct(at(terms, v), excepted)


@form
def all_different_lists(d):
    lists, excepted = d.grid(d.rng.randint(2, 3), 2), [[0, 0], [1, 0]] if d.chance(0.4) else []
    body = "".join(map(listed, lists)) + (tag("except", rows_text(excepted)) if excepted else "")
    return tag("allDifferent", body), lambda v: distinct([at(t, v) for t in lists], excepted)


@form
def all_different_matrix(d):
    rows, (excepted, more) = d.grid(2, d.rng.randint(2, 3)), exceptions(d)
    lines = [*rows, *zip(*rows, strict=True)]
    text = tag("allDifferent", tag("matrix", rows_text(rows)) + more)
    return text, lambda v: all(distinct(at(line, v), excepted) for line in lines)


@form
def all_equal(d):
    terms, (excepted, more) = d.terms(), exceptions(d)
    text = tag("allEqual", listed(terms) + more)
    return text, lambda v: len({x for x in at(terms, v) if x not in excepted}) < 2


@form
def all_equal_lists(d):
    lists, excepted = d.grid(d.rng.randint(2, 3), 2), {(0, 1)} if d.chance() else set()
    body = "".join(map(listed, lists)) + (tag("except", rows_text(excepted)) if excepted else "")
    return tag("allEqual", body), lambda v: len({tuple(at(t, v)) for t in lists} - excepted) < 2


@form
def ordered(d):
    terms, op = d.terms(d.rng.randint(2, 3)), d.rng.choice(list(ORDERS))
    gaps, body = [constant(0)] * (len(terms) - 1), listed(terms)
    if d.chance():
        gaps = d.amounts(len(gaps), -1)
        body += tag("lengths", spaced(gaps))

    def test(v):
        pairs = zip(pairwise(at(terms, v)), at(gaps, v), strict=True)
        return all(ORDERS[op](a + gap, b) for (a, b), gap in pairs)

    return tag("ordered", body + tag("operator", op)), test


@form
def lex(d):
    rows, op = d.grid(*d.rng.choice([(2, 2), (2, 3), (3, 2)])), d.rng.choice(list(ORDERS))
    chains, body = [rows], "".join(map(listed, rows))
    if d.chance(0.4):
        chains, body = [rows, list(zip(*rows, strict=True))], tag("matrix", rows_text(rows))

    def test(v):
        return all(ORDERS[op](at(a, v), at(b, v)) for c in chains for a, b in combinations(c, 2))

    return tag("lex", body + tag("operator", op)), test


def precedes(word, order):
    pairs = list(pairwise(order))
    return all(a in word[:i] for i, x in enumerate(word) for a, b in pairs if x == b)


@form
def precedence(d):
    terms, order, covered = d.terms(4), d.numbers(d.rng.randint(2, 3)), d.chance(0.3)
    body = listed(terms) + tag("values", spaced(order), covered="true" if covered else None)

    def test(v):
        return precedes(at(terms, v), order) and (not covered or order[-1] in at(terms, v))

    return tag("precedence", body), test


@form
def precedence_of_domains(d):
    chosen = d.rng.sample(range(d.size), 3)
    order = sorted({value for index in chosen for value in d.domains[index]})
    text = tag("precedence", spaced(d.all[index] for index in chosen))
    return text, lambda v: precedes([v[index] for index in chosen], order)


@form
def weighted_sum(d):
    terms, goal = d.terms(), d.condition(6)
    factors, body = [constant(1)] * len(terms), listed(terms)
    if d.chance(0.7):
        factors = d.amounts(len(terms), -3)
        body += tag("coeffs", spaced(factors))
    return tag("sum", body + tag("condition", goal)), lambda v: goal.value(
        dot(terms, factors, v), v
    )


@form
def count(d):
    terms, goal, size = d.terms(), d.condition(), d.rng.randint(1, 2)
    wanted = d.terms(size) if d.chance(0.3) else list(map(constant, d.numbers(size)))
    text = tag("count", listed(terms) + tag("values", spaced(wanted)) + tag("condition", goal))
    return text, lambda v: goal.value(sum(x in at(wanted, v) for x in at(terms, v)), v)


@form
def n_values(d):
    terms, goal, (excepted, more) = d.terms(), d.condition(), exceptions(d)
    text = tag("nValues", listed(terms) + more + tag("condition", goal))
    return text, lambda v: goal.value(len(set(at(terms, v)) - set(excepted)), v)


@form
def cardinality(d):
    terms, size, closed = d.terms(), d.rng.randint(1, 3), d.chance(0.3)
    wanted = d.terms(size) if d.chance(0.2) else list(map(constant, d.numbers(size)))
    lows = [d.rng.randint(0, 1) for _ in wanted]
    ranges = [Term(f"{a}..{a + 1}", lambda _, a=a: (a, a + 1)) for a in lows]
    kinds = [ranges, list(map(constant, lows)), d.terms(size)]
    occurs = list(map(d.rng.choice, zip(*kinds, strict=True))) if d.odd() else d.rng.choice(kinds)

    def test(v):
        xs, values = at(terms, v), at(wanted, v)
        allowed = [n if isinstance(n, tuple) else (n,) for n in at(occurs, v)]
        counted = all(xs.count(x) in ns for x, ns in zip(values, allowed, strict=True))
        return counted and (not closed or set(xs) <= set(values))

    body = listed(terms) + tag("values", spaced(wanted), closed="true" if closed else None)
    return tag("cardinality", body + tag("occurs", spaced(occurs))), test


def ranked(positions, rank):
    return {"first": positions[:1], "last": positions[-1:]}.get(rank, positions)


@form
def extremum(d):
    terms, goal = d.terms(), d.condition()
    name, pick = d.rng.choice([("minimum", min), ("maximum", max)])
    text = tag(name, listed(terms) + tag("condition", goal))
    return text, lambda v: goal.value(pick(at(terms, v)), v)


@form
def extremum_arg(d):
    terms, goal, start, index = d.terms(), d.condition(), d.start(), d.term()
    name, pick = d.rng.choice([("minimum", min), ("maximum", max)])
    rank = d.rng.choice([None, "any", "first", "last"])
    text = tag(f"{name}Arg", listed(terms, start) + tag("condition", goal), rank=rank)
    if d.chance(0.25):
        goal = Term("", lambda n, v: n == index.value(v))
        text = tag(name, listed(terms, start) + tag("index", index, rank=rank))

    def test(v):
        xs = at(terms, v)
        best = [i for i, x in enumerate(xs, start or 0) if x == pick(xs)]
        return any(goal.value(i, v) for i in ranked(best, rank))

    return text, test


def element_goal(d):
    if d.chance(0.4):
        goal = d.condition()
        return tag("condition", goal), goal.value
    value = d.operand()
    return tag("value", value), lambda n, v: n == value.value(v)


@form
def element(d):
    terms = d.terms() if d.chance(0.7) else [constant(d.number()) for _ in range(4)]
    index, start, (goal, meets) = d.term(), d.start(), element_goal(d)
    rank = d.rng.choice([None, None, None, "any", "first", "last"])

    def test(v):
        positions = [i for i, x in enumerate(at(terms, v), start or 0) if meets(x, v)]
        return index.value(v) in ranked(positions, rank)

    return tag("element", listed(terms, start) + tag("index", index, rank=rank) + goal), test


@form
def member(d):
    terms, (goal, meets) = d.terms(), element_goal(d)
    return tag("element", listed(terms) + goal), lambda v: any(meets(x, v) for x in at(terms, v))


@form
def element_matrix(d):
    numbers = [[constant(d.number()) for _ in range(3)] for _ in range(2)]
    rows, (goal, meets) = d.grid(2, 3) if d.chance() else numbers, element_goal(d)
    indices, top, left = d.terms(2), d.start(), d.start()
    cells = {
        (i, j): term
        for i, row in enumerate(rows, top or 0)
        for j, term in enumerate(row, left or 0)
    }

    def test(v):
        cell = cells.get(tuple(at(indices, v)))
        return cell is not None and meets(cell.value(v), v)

    matrix = tag("matrix", rows_text(rows), startRowIndex=top, startColIndex=left)
    return tag("element", matrix + tag("index", spaced(indices)) + goal), test


@form
def channel(d):
    terms, a, b = d.terms(d.rng.randint(4, 5)), d.start(), d.start()
    left, right = terms[:2], terms[2:]
    body = listed(left, a) + listed(right, b)
    if d.chance(0.4):
        left, b, body = right, a, listed(right, a)

    def test(v):
        back = {(x, j) for j, x in enumerate(at(right, v), b or 0)}
        return set(enumerate(at(left, v), a or 0)) <= back

    return tag("channel", body), test


@form
def channel_value(d):
    (*terms, value), start = d.terms(d.rng.randint(3, 4)), d.start()

    def test(v):
        return [i for i, x in enumerate(at(terms, v), start or 0) if x == 1] == [value.value(v)]

    return tag("channel", listed(terms, start) + tag("value", value)), test


@form
def circuit(d):
    terms, start = d.terms(d.rng.randint(2, 4)), d.start()
    size = d.operand(4) if d.chance(0.4) else None

    def test(v):
        after = [x - (start or 0) for x in at(terms, v)]
        moving = [i for i, j in enumerate(after) if i != j]
        if sorted(after) != list(range(len(after))) or not moving:
            return False
        tour = [moving[0]]
        while after[tour[-1]] != tour[0]:
            tour.append(after[tour[-1]])
        return len(tour) == len(moving) and (size is None or size.value(v) == len(tour))

    return tag("circuit", listed(terms, start) + (tag("size", size) if size else "")), test


@form
def no_overlap(d):
    boxes, dimensions = d.rng.randint(2, 3), d.rng.choice([1, 1, 2, 2, 2 if d.plain else 3])
    origins, sizes = d.grid(boxes, dimensions), d.amounts(boxes * dimensions)
    lengths = [sizes[box::boxes] for box in range(boxes)]
    ignored = d.rng.choice([None, "true", "false"])

    def apart(p, q):
        return any(a + m <= b or b + n <= a for (a, m), (b, n) in zip(p, q, strict=True))

    def test(v):
        placed = [(at(o, v), at(n, v)) for o, n in zip(origins, lengths, strict=True)]
        real = [list(zip(o, n, strict=True)) for o, n in placed if ignored == "false" or all(n)]
        return all(apart(p, q) for p, q in combinations(real, 2))

    show = rows_text if dimensions > 1 else lambda rows: spaced(row[0] for row in rows)
    body = tag("origins", show(origins)) + tag("lengths", show(lengths))
    return tag("noOverlap", body, zeroIgnored=ignored), test


@form
def cumulative(d):
    origins = d.terms(d.rng.randint(2, 3))
    lengths, heights = d.amounts(len(origins)), d.amounts(len(origins))
    goal = d.condition(4) if d.chance(0.25) else d.condition(4, ["le", "le", "lt"])
    ends = d.terms(len(origins)) if d.chance(0.15) else []

    def test(v):
        tasks = list(zip(at(origins, v), at(lengths, v), at(heights, v), strict=True))
        if ends and at(ends, v) != [o + n for o, n, _ in tasks]:
            return False
        times = [time for o, n, _ in tasks for time in (o - 1, o, o + n)]
        return all(goal.value(sum(h for o, n, h in tasks if o <= t < o + n), v) for t in times)

    body = tag("origins", spaced(origins)) + tag("lengths", spaced(lengths))
    body += (tag("ends", spaced(ends)) if ends else "") + tag("heights", spaced(heights))
    return tag("cumulative", body + tag("condition", goal)), test


@form
def bin_packing(d):
    bins, kind = d.terms(), d.rng.choice(["condition", "limits", "loads", "conditions"])
    sizes = [d.rng.randint(0 if d.odd() else 1, 3) for _ in bins]
    number, start = (
        4 if d.plain else d.rng.randint(2, 4),
        d.start() if kind == "conditions" else None,
    )
    if kind in ("limits", "loads"):
        shown, compare = d.amounts(number), RELATIONS["le" if kind == "limits" else "eq"]
        goals = [Term("", lambda n, v, t=t: compare(n, t.value(v))) for t in shown]
    else:
        shown = goals = [d.condition(4) for _ in range(1 if kind == "condition" else number)]

    def test(v):
        loads = Counter()
        for place, size in zip(at(bins, v), sizes, strict=True):
            loads[place - (start or 0)] += size
        if kind == "condition":
            return all(goals[0].value(load, v) for load in loads.values())
        inside = all(0 <= place < number for place in loads)
        return inside and all(goal.value(loads[place], v) for place, goal in enumerate(goals))

    body = listed(bins) + tag("sizes", spaced(sizes)) + tag(kind, spaced(shown), startIndex=start)
    return tag("binPacking", body), test


@form
def knapsack(d):
    terms, limit, goal = d.terms(3), d.condition(9), d.condition(6)
    weights, profits = ([constant(d.number()) for _ in terms] for _ in range(2))
    body = listed(terms) + tag("weights", spaced(weights)) + tag("condition", limit)
    body += tag("profits", spaced(profits)) + tag("condition", goal)

    def test(v):
        return limit.value(dot(terms, weights, v), v) and goal.value(dot(terms, profits, v), v)

    return tag("knapsack", body), test


@form
def flow(d):
    terms, first, supply = d.terms(4), d.rng.randint(0, 1), d.rng.randint(0, 2)
    arcs = [(a + first, b + first) for a, b in [(0, 1), (1, 2), (0, 2), d.rng.sample(range(3), 2)]]
    balance, weights = [supply, 0, -supply], [constant(d.number()) for _ in terms]
    goal = d.condition(6) if d.chance() else None
    body = listed(terms) + tag("balance", spaced(balance)) + tag("arcs", rows_text(arcs))
    body += tag("weights", spaced(weights)) + tag("condition", goal) if goal else ""

    def test(v):
        net = [0, 0, 0]
        for (a, b), amount in zip(arcs, at(terms, v), strict=True):
            net[a - first] += amount
            net[b - first] -= amount
        return net == balance and (not goal or goal.value(dot(terms, weights, v), v))

    return tag("flow", body), test


@form
def clause(d):
    literals = [(term, d.chance()) for term in ([d.flag] if d.plain else d.terms())]
    text = tag("clause", spaced(term if sign else f"not({term})" for term, sign in literals))
    return text, lambda v: any(bool(term.value(v)) == sign for term, sign in literals)


@form
def instantiation(d):
    terms = d.terms(2)
    values = [d.number() for _ in terms]
    shown = f"{values[0]}x2" if values[0] == values[1] else spaced(values)
    return tag(
        "instantiation", listed(terms) + tag("values", shown)
    ), lambda v: at(terms, v) == values


TEMPLATES = [name for name in FORMS if name != "precedence_of_domains"]


def template(d):
    """Any form with %0, %1, ... for its variables: the text, how many, and a test of theirs."""
    used = []
    while not used:
        text, test = FORMS[d.rng.choice(TEMPLATES)](d)
        used = list(dict.fromkeys(map(int, re.findall(r"x\[(\d)\]", text))))
        if re.search(r"pow\([^()]*,x", text):  # the exponent must stay 0 or 1
            used = []
    text = re.sub(r"x\[(\d)\]", lambda match: f"%{used.index(int(match[1]))}", text)
    return text, len(used), lambda row: test(dict(zip(used, row, strict=True)))


@form
def group(d):
    text, arity, test = template(d)
    rows = [d.terms(arity) for _ in range(d.rng.randint(1, 3))]
    body = text + "".join(tag("args", spaced(row)) for row in rows)
    return tag("group", body), lambda v: all(test(at(row, v)) for row in rows)


@form
def group_of_sums(d):
    """Rows of several lengths for `%...`, with constants that differ from row to row."""
    op = d.rng.choice(["le", "ge", "ne"])
    rows = [[constant(d.number()), *d.terms(d.rng.randint(2, 3))] for _ in range(3)]
    body = tag("sum", tag("list", "%...") + tag("condition", f"({op},%0)"))
    body += "".join(tag("args", spaced(row)) for row in rows)

    def test(v):
        return all(RELATIONS[op](sum(at(row[1:], v)), row[0].value(v)) for row in rows)

    return tag("block", tag("group", body)), test


@form
def slide(d):
    text, arity, test = template(d)
    offset, circular, size = d.rng.randint(1, 2), d.chance(0.3), d.size
    starts = range(0, size if circular else size - arity + 1, offset)
    windows = [[(start + step) % size for step in range(arity)] for start in starts]
    body = tag("list", "x[]", offset=offset, collect=arity if d.chance() else None) + text
    text = tag("slide", body, circular="true" if circular else None)
    return text, lambda v: all(test([v[index] for index in window]) for window in windows)


def part(d):
    nested = ["logic", "reification", "group", "slide"] if d.odd(0.1) else TEMPLATES
    return FORMS[d.rng.choice(nested)](d)


@form
def logic(d):
    ops = {**LOGIC, "ifThen": LOGIC["imp"], "ifThenElse": (3, lambda a, b, c: b if a else c)}
    name = d.rng.choice([name for name in ops if name != "imp"])
    arity, apply = ops[name]
    parts = [part(d) for _ in range(arity or d.rng.choice([2, 2, 3]))]
    text = tag(name, "".join(text for text, _ in parts))
    return text, lambda v: apply(*(bool(test(v)) for _, test in parts))


@form
def reification(d):
    text, test = FORMS[d.rng.choice([*TEMPLATES, "slide"])](d)
    links = {"reifiedBy": operator.eq, "hreifiedFrom": operator.le, "hreifiedTo": operator.ge}
    name = d.rng.choice(list(links))
    text = re.sub(r"^<\w+", rf'\g<0> {name}="{d.flag}"', text)
    return text, lambda v: links[name](d.flag.value(v), bool(test(v)))
