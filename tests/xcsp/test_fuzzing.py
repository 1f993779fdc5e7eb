import random
import re
from itertools import islice

import pytest

from tests.random_models import random_model
from tests.xcsp.fuzzing import PARSERS, fuzz, loaded, mutated


@pytest.mark.parametrize("parser", PARSERS)
def test_the_texts_that_fuzzing_starts_from_are_accepted(parser):
    target, seeds = PARSERS[parser]
    assert [seed for seed in seeds if not target(seed)] == []


@pytest.mark.parametrize("parser", PARSERS)
def test_damaged_text_gives_a_result_or_a_message(parser):
    assert 10 < sum(islice(fuzz(parser, random.Random(3)), 500)) < 490


def test_an_instance_damaged_anywhere_reads_or_gives_a_message():
    rng, read = random.Random(3), []
    for _ in range(100):
        text = random_model(rng)
        spans = [match.span() for match in re.finditer(r'(?<=>)[^<]*\w[^<]*|(?<==")[^"]*', text)]
        read += [loaded(mutated(rng, text, spans)) is not None for _ in range(15)]
    assert 50 < sum(read) < 1450
