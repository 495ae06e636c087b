"""`python -m tests.simulation.run SEED` tells that seed's story; `--seeds N` runs the first N on every core."""

import argparse
import multiprocessing
import time
import traceback

from octavo_messaging.messages import book_commands as c
from octavo_messaging.messages.wallet_commands import CloseWallet, GrantCredit, SetAutoTopUp
from octavo_translation.page import STEPS
from tests.simulation import promises
from tests.simulation.engines import PRICES, QUIRKS
from tests.simulation.money import Billing
from tests.simulation.pipeline import Pipeline
from tests.simulation.telling import Notifier, Reconciler
from tests.simulation.world import FAULTS_END, World

WORKSPACES = ("first", "second")
TIERS = list(PRICES)
MOST_STEPS, MOST_SECONDS = 20_000, 400


def _wish(random, pages):
    page = random.randint(1, pages)
    wishes = {
        lambda: c.ProcessBook(True): 8,
        lambda: c.ProcessBook(random.random() < 0.5, random.randint(1, 3)): 6,
        lambda: c.SelectPages(random.sample(range(1, pages + 1), page)): 4,
        lambda: c.RetryBook(random.random() < 0.6): 3,
        lambda: random.choice((c.CorrectPages, c.EditPages))([page]): 3,
        lambda: c.RedoPage(page, random.random() < 0.5): 2,
        lambda: c.RedoPages(random.sample(range(1, pages + 1), min(2, pages)), random.random() < 0.5): 1,
        lambda: c.ChooseTier(random.choice(TIERS)): 2,
        c.PauseBook: 3,
        c.CancelBook: 1,
        c.DeleteBook: 0.5,
    }
    return random.choices(list(wishes), list(wishes.values()))[0]()


def _around(random, wish):
    """Some wishes come with others, half a second apart."""
    if isinstance(wish, c.ChooseTier) and random.random() < 0.7:
        return [c.PauseBook(), wish, c.ProcessBook(True)]
    if isinstance(wish, c.RedoPage) and wish.discard_correction:
        return [c.CorrectPages([wish.page]), wish]
    return [wish]


def _plan(world, pipeline, billing):
    random, owners = world.random, {}
    for number in range(random.randint(2, 4)):
        key, workspace, pages = f"book {number}", random.choice(WORKSPACES), random.randint(1, 6)
        owners[key] = workspace
        pipeline.files[key] = random.choices((0, 500, 2500, 5000), k=pages) if random.random() < 0.95 else []
        for page in range(1, pages + 1):
            if random.random() < 0.2:
                step, quirk = random.choice((*STEPS, "translate")), random.choice(list(QUIRKS))
                # A page that the others decline waits for the engine that is left, and the operator is told so.
                if quirk != "is_declined" or step == "read" or pipeline.dispatcher.engines["gpu"].recovers:
                    pipeline.dispatcher.quirks[key, page, step] = quirk
        world.send(pipeline.inbox, c.ImportBook("de", tier=random.choice((None, *TIERS[1:]))), key, workspace)
        moment = 0
        for _ in range(random.randint(2, 9)):
            moment += random.choice((0.1, 1, 3, 10)) * random.random() * 2
            for wait, it in enumerate(_around(random, _wish(random, pages))):
                world.after(min(moment + wait / 2, FAULTS_END), world.send, pipeline.inbox, it, key, workspace)
    for workspace in WORKSPACES:
        for when in (0, random.uniform(0, FAULTS_END)):
            credit = GrantCredit(random.choice((5000, 25_000, 50_000, 75_000, 1_000_000)))
            world.after(when, world.send, billing.inbox, credit, workspace, workspace)
        for _ in range(random.choice((0, 0, 0, 1, 2))):
            world.after(random.uniform(0, 30), billing.top_up, workspace, random.choice((50_000, 250_000)))
    random = world.shop_random
    for workspace in WORKSPACES:
        if random.random() < 0.12:
            rule = SetAutoTopUp(random.choice((10_000, 80_000)), 50_000, random.choice((50_000, 200_000)), "card")
            world.after(random.uniform(0, 20), world.send, billing.inbox, rule, workspace, workspace)
        if random.random() < 0.05:
            world.after(random.uniform(5, FAULTS_END), _erase, world, pipeline, billing, workspace, owners)


def _erase(world, pipeline, billing, workspace, owners):
    world.send(billing.inbox, CloseWallet(), workspace, workspace)
    for key in (key for key, owner in owners.items() if owner == workspace):
        world.send(pipeline.inbox, c.DeleteBook(), key, workspace)


def simulate(seed, say=None):
    """Raises at a broken promise. Otherwise gives the number of steps."""
    world = World(seed, say)
    pipeline = Pipeline(world, promises.Witness())
    billing = Billing(world, pipeline, WORKSPACES)
    notifier, reconciler = Notifier(world), Reconciler(world, billing)
    _plan(world, pipeline, billing)
    try:
        steps = next((step for step in range(MOST_STEPS) if not world.step() or world.seconds > MOST_SECONDS), None)
        assert steps is not None and world.seconds <= MOST_SECONDS, "P1: it never comes to rest"
        reconciler.scan()
        promises.at_rest(pipeline, billing)
        promises.all_paid_back(world, billing)
        promises.all_told(world, billing, notifier, reconciler)
        if pipeline.dead_letters:
            raise pipeline.dead_letters[0]
    except Exception as error:
        error.add_note(f"Replay it with: python -m tests.simulation.run {seed}")
        raise
    return steps


def _try(seed):
    try:
        return simulate(seed)
    except Exception:
        traceback.print_exc()
        return None


def run_many(count):
    started = time.monotonic()
    with multiprocessing.Pool() as pool:
        steps = pool.map(_try, range(count), chunksize=100)
    failed = steps.count(None)
    print(f"{count} seeds, {sum(filter(None, steps))} steps, {failed} broken, in {time.monotonic() - started:.0f} s")
    return not failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    parser.add_argument("--seeds", type=int)
    arguments = parser.parse_args()
    if arguments.seeds:
        raise SystemExit(not run_many(arguments.seeds))
    simulate(arguments.seed, lambda seconds, *what: print(f"{seconds:7.2f}", *what))
