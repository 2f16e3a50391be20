"""Generated expressions on blocks large enough for masks, patches and shared buffers.

The reference evaluator gives the outcomes of a few rows, and the table repeats those rows.
"""

import random
from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ssisexpr
from tests.language.evaluators import by_column, same
from tests.language.generator import cases
from tests.language.test_differential import TEXT_LAYOUTS


def disagreements_in_blocks(case, places, block_size, layout, skipped=0):
    """`places` says which of the case's rows each row of the table is."""
    expected = case.by_reference()
    table = replace(case, rows=[case.rows[k] for k in places]).table(layout)
    outcomes = by_column(case.compiled(), table.slice(skipped), block_size)
    return [
        f"{case.rows[k]!r} gives {got!r}, not {expected[k]!r}"
        for got, k in zip(outcomes, places[skipped:], strict=True)
        if not same(got, expected[k])
    ]


def repeated_rows(rng, distinct, count):
    """Runs in which one row is the rule and others are rare, or in which all are as likely."""
    places = []
    while len(places) < count:
        usual, rarity = rng.randrange(distinct), rng.choice([0, 0.03, 0.03, 1])
        places += [rng.randrange(distinct) if rng.random() < rarity else usual for _ in range(130)]
    return places[:count]


@settings(max_examples=settings().max_examples * 4)
@given(cases(), st.sampled_from([65, 130, 1024]), st.sampled_from(TEXT_LAYOUTS), st.integers(0, 99))
def test_generated_expressions(case, block_size, layout, seed):
    places = repeated_rows(random.Random(seed), len(case.rows), 400)
    assert disagreements_in_blocks(case, places, block_size, layout, skipped=seed % 3) == []


@pytest.mark.parametrize("longest", [1, 16, 17, 32, 33])
def test_a_long_column_of_constant_texts(longest):
    texts = ["", "é" * (longest // 2), "x" * longest, None]
    source = f'n == 0 ? "" : n == 1 ? "{texts[1]}" : n == 2 ? "{texts[2]}" : NULL(DT_WSTR,1)'
    numbers = random.Random(longest).choices(range(4), k=20_000)
    result = ssisexpr.compile(source, {"n": "DT_I4"}).evaluate({"n": pa.array(numbers)})
    assert result.to_pylist() == [texts[n] for n in numbers]
