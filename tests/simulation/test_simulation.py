import inspect
import re
import textwrap

import pytest

from tests.simulation.guards import GUARDS
from tests.simulation.run import simulate

SEEDS = 1000
RARE = (
    "a refund never goes back a step",
    "a late refusal does not undo a refund",
    "an engine that declined cannot read",
)
"""Each needs two faults to cross, which takes thousands of seeds."""


def broken_promise(seed):
    """Any other error, such as one of the rules' own assertions, is not one."""
    try:
        simulate(seed)
    except Exception as error:
        return str(error) if isinstance(error, AssertionError) and re.match(r"P\d: ", str(error)) else None


def test_every_promise_holds_whatever_the_seed():
    for seed in range(SEEDS):
        assert simulate(seed) > 0


def test_a_seed_replays_exactly():
    first, second = [], []

    simulate(7, lambda *line: first.append(line))
    simulate(7, lambda *line: second.append(line))

    assert first == second and len(first) > 20


@pytest.mark.parametrize(
    "guard", [pytest.param(it, marks=[pytest.mark.slow, pytest.mark.soak]) if it in RARE else it for it in GUARDS]
)
def test_the_simulation_fails_without(guard, monkeypatch):
    function, present, absent = GUARDS[guard]
    source = textwrap.dedent(inspect.getsource(function))
    assert source.count(present) == 1, "the guard has been rewritten: update its entry"
    namespace = dict(function.__globals__)
    exec(source.replace(present, absent), namespace)
    mutant = namespace[function.__name__]
    monkeypatch.setattr(function, "__code__", getattr(mutant, "fget", mutant).__code__)

    assert any(map(broken_promise, range(100_000 if guard in RARE else SEEDS)))
