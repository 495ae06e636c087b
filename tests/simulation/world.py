"""A virtual clock, and a broker that delays, doubles, reorders and loses messages until the faults stop."""

import heapq
import itertools
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from octavo_messaging.envelope import Message
from octavo_messaging.ordering import in_order

START = datetime(2030, 1, 1, tzinfo=UTC)
FAULTS_END = 60
RESEND_SECONDS = 8


class World:
    def __init__(self, seed, say=None):
        self.random, self.seconds = random.Random(seed), 0.0
        self.shop_random = random.Random(f"shop {seed}")
        """For tax, automatic top-ups and erasure, so that a seed without them tells the same story."""
        self.say = say or (lambda *_: None)
        # Each seed has weather of its own: some are calm, so that books get far; some lose nearly half of everything.
        self.fault_rate = self.random.choice((0, 0.05, 0.15, 0.4))
        self.logs = defaultdict(list)
        self.followers = []
        self._agenda, self._numbers = [], itertools.count()

    @property
    def now(self):
        return START + timedelta(seconds=self.seconds)

    def fault(self, scale=1.0):
        return self.seconds < FAULTS_END and self.random.random() < self.fault_rate * scale

    def new_id(self):
        return f"id-{next(self._numbers)}"

    def after(self, seconds, action, *arguments):
        heapq.heappush(self._agenda, (self.seconds + seconds, next(self._numbers), action, arguments))

    def soon(self, action, *arguments):
        """At once, unless the process stalls."""
        if self.fault(2):
            self.after(self.random.random() * 15, action, *arguments)
        else:
            action(*arguments)

    def step(self):
        """False when nothing is left to happen."""
        if not self._agenda:
            return False
        self.seconds, _, action, arguments = heapq.heappop(self._agenda)
        action(*arguments)
        return True

    def carry(self, receive, message):
        for _ in range(0 if self.fault() else 2 if self.fault() else 1):
            self.after(self.random.random() * (20 if self.fault() else 0.3), receive, message)

    def send(self, receiver, body, key, workspace_id):
        """As the outbox does: again and again until it is answered."""
        command = Message(body, key, workspace_id, self.now, self.new_id())
        self.say(self.seconds, key, body)

        def attempt():
            if command.id not in receiver.answered:
                self.carry(receiver.receive, command)
                self.after(RESEND_SECONDS, attempt)

        attempt()

    def publish(self, body, key, workspace_id):
        log = self.logs[key]
        log.append(event := Message(body, key, workspace_id, self.now, self.new_id(), len(log) + 1))
        self.say(self.seconds, key, "->", body)
        for follower in self.followers:
            self.carry(follower.receive, event)
            follower.watch(key)


class Signal:
    def __init__(self, world):
        self._world, self.waiting = world, []

    def send(self):
        while self.waiting:
            self._world.after(0, self.waiting.pop(0))


class Process:
    """Runs a generator, which yields the seconds or the `Signal` that it waits for."""

    def __init__(self, world, generator):
        self._world, self._generator, self.alive = world, generator, True
        world.after(0, self._resume)

    def stop(self):
        self.alive = False
        if not self._generator.gi_running:
            self._generator.close()

    def _resume(self):
        match next(self._generator, None):
            case None:
                self.alive = False
            case Signal() as signal:
                signal.waiting.append(self._resume)
            case seconds:
                self._world.after(seconds, self._resume)


class Consumer:
    """Takes what has arrived as one batch. A crash before the commit delivers it later; one after it, again."""

    def __init__(self, world, apply):
        self._world, self._apply, self._arrived = world, apply, []

    def receive(self, message):
        if not self._arrived:
            self._world.after(self._world.random.random() * (5 if self._world.fault() else 0.1), self._take)
        self._arrived.append(message)

    def _take(self):
        batch, self._arrived = self._arrived, []
        crashed = self._world.fault(0.3)
        if not (crashed and self._world.random.random() < 0.5):
            self._apply(batch)
        for message in batch if crashed else ():
            self._world.after(6, self.receive, message)


class Inbox(Consumer):
    def __init__(self, world, handle, forgettable=()):
        super().__init__(world, self._deduplicate)
        self._handle, self._forgettable, self.answered = handle, forgettable, set()

    def _deduplicate(self, batch):
        # The IDs of forgettable commands count as pruned at once, so the rules alone must cope with their repeats.
        new = {it.id: it for it in batch if it.id not in self.answered or isinstance(it.body, self._forgettable)}
        self.answered.update(new)
        self._handle(list(new.values()))


class Follower(Consumer):
    def __init__(self, world, handle):
        super().__init__(world, self._follow)
        self._handle, self._watched, self.cursors = handle, set(), {}
        world.followers.append(self)

    def _follow(self, batch):
        for event in in_order(self.cursors, batch, lambda key, after, upto: self._world.logs[key][after:upto]):
            self.cursors[event.key] = event.sequence
            self._handle(event)

    def watch(self, key):
        if key not in self._watched:
            self._watched.add(key)
            self._world.after(RESEND_SECONDS, self._catch_up, key)

    def _catch_up(self, key):
        self._watched.remove(key)
        self._follow(self._world.logs[key][self.cursors.get(key, 0) :])
