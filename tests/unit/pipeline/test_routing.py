from collections import Counter, defaultdict

import pytest

from octavo_pipeline.domain import routing, stretches
from octavo_pipeline.domain.answers import Misconfigured
from octavo_pipeline.domain.health import Health, Status
from octavo_pipeline.domain.routing import Route
from octavo_translation.catalogue import Catalogue

_GPU = {"kind": "runpod", "url": "http://gpu"}
CATALOGUE = Catalogue(
    engines={"a": _GPU | {"pool": "p"}, "b": _GPU | {"pool": "p", "languages": "en:de"}, "spare": _GPU},
    tiers={
        "standard": {"price": 1, "translate": ["a", "spare", "b"]},
        "publish": {"price": 2, "read": ["spare"], "translate": ["a"]},
    },
)
ROUTE = Route("translate", "standard", "en", "de")
DOWN, BROKEN = Status("down", "unreachable", 200, unreachable=True), Status("misconfigured", "misconfigured", 5)
FULL = Status("no_capacity", "throttled", 150)


def given(**statuses):
    return defaultdict(Status, statuses)


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        (given(), ["a", "b"]),
        (given(b=DOWN), ["a"]),
        (given(a=DOWN), ["spare"]),
        (given(a=FULL, spare=BROKEN), ["b"]),
        (given(a=BROKEN, spare=FULL, b=DOWN), ["spare"]),
        (given(a=BROKEN, spare=BROKEN, b=BROKEN), []),
    ],
)
def test_work_goes_to_the_first_engine_that_is_up_and_its_pool(statuses, expected):
    assert routing.in_use(CATALOGUE, ROUTE, statuses) == expected


def test_an_engine_gets_only_its_languages_and_an_old_book_uses_the_first_tier():
    assert routing.engines(CATALOGUE, Route.of("translate", "- en fr")) == ["a", "spare"]


def test_a_pool_shares_work_by_its_free_room_and_one_full_engine_holds_up_no_other():
    waiting = [(page, ["a", "b"]) for page in range(10)] + [("other", ["spare"])]
    assigned = routing.assign(waiting, {"a": 5, "b": 2, "spare": 1})
    assert [work for work, _ in assigned] == [*range(7), "other"]
    assert Counter(engine for _, engine in assigned[:5]) == {"a": 4, "b": 1}


def test_a_declined_page_is_offered_to_each_other_engine_once():
    route, asked = ROUTE, []
    while route:
        asked.append(routing.engines(CATALOGUE, route := Route.of(route.step, route.key))[0])
        route = routing.after_declining(CATALOGUE, route, asked[-1])
    assert asked == ["a", "spare", "b"]


def test_open_work_moves_only_to_an_engine_that_is_up_and_running_work_only_if_it_is_lost():
    def moves(statuses, running):
        return routing.must_move(CATALOGUE, ROUTE, "a", statuses, running=running)

    assert [moves(given(a=it), False) for it in (Status(), FULL, BROKEN, DOWN)] == [False, True, True, True]
    assert [moves(given(a=it), True) for it in (Status(), FULL, BROKEN, DOWN)] == [False, False, False, True]
    assert not moves(given(a=DOWN, b=FULL, spare=BROKEN), False)


def test_a_route_is_held_up_only_when_all_its_engines_are_or_it_has_none():
    assert routing.holdup(CATALOGUE, ROUTE, given(a=BROKEN, b=FULL)) is None
    assert routing.holdup(CATALOGUE, ROUTE, given(a=BROKEN, b=FULL, spare=BROKEN)).condition == "throttled"
    for gone in (Route("translate", "gold", "en", "de"), Route("edit", "publish", "en", "de")):
        assert routing.holdup(CATALOGUE, gone, given()) == routing.Holdup("misconfigured", 0, None)


def test_work_moves_within_seconds_and_customers_hear_only_of_lasting_trouble():
    health = Health(failover_seconds=5, capacity_seconds=120)
    health.note("throttled", True, 0)
    health.note("throttled", True, 3)
    seen = [(it.state, it.condition) for it in map(health.status, (4, 5, 120))]
    assert seen == [("up", "ok"), ("no_capacity", "ok"), ("no_capacity", "throttled")]
    health.fail(Misconfigured("key_refused"), 121)
    assert (health.status(121).state, health.status(121).code) == ("misconfigured", "key_refused")
    health.recover(122, sent_at=121)
    assert health.status(122) == Status()


def test_pages_stop_waiting_for_notes_only_when_nothing_can_read_and_something_can_translate():
    def overdue(**statuses):
        return stretches.overdue(CATALOGUE, Route("read", "publish", "en", "de"), given(**statuses), 180)

    assert [overdue(), overdue(spare=FULL), overdue(spare=DOWN), overdue(spare=DOWN, a=DOWN)] == [0, 0, 1, 0]


def test_an_engine_that_declined_a_stretch_is_not_waited_for():
    tier = {"price": 2, "read": ["a", "spare"], "translate": ["a"]}
    catalogue, route = Catalogue(engines=CATALOGUE.engines, tiers={"t": tier}), Route("read", "t", "en", "de", ("a",))
    assert stretches.overdue(catalogue, route, given(spare=DOWN), 180)
    assert not stretches.overdue(catalogue, route.at("read"), given(spare=DOWN), 180)


@pytest.mark.parametrize(
    ("by_all", "by_us", "replicas", "room"),
    [(0, 0, 1, 16), (0, 0, 3, 6), (15, 15, 2, 0), (15, 0, 2, 1), (12, 4, 3, 2), (20, 0, 3, 0)],
)
def test_a_replica_keeps_to_its_share_of_a_window_and_all_to_the_window(by_all, by_us, replicas, room):
    assert routing.room({"a": 16}, Counter(a=by_all), Counter(a=by_us), replicas) == {"a": room}


@pytest.mark.parametrize(
    ("by_all", "by_us", "replicas", "room"), [(0, 0, 1, 116), (100, 100, 1, 16), (5, 4, 1, 11), (0, 0, 2, 8)]
)
def test_a_replica_prefetches_only_while_it_has_the_engine_to_itself(by_all, by_us, replicas, room):
    assert routing.room({"a": 16}, Counter(a=by_all), Counter(a=by_us), replicas, {"a": 100}) == {"a": room}
