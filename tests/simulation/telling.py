"""The notifier's and the reconciler's real rules, with a subscriber that fails and scans that are cut short."""

from datetime import timedelta

from octavo_notifier.domain import attempts, notifications
from octavo_reconciler.domain import findings
from tests.simulation.world import FAULTS_END, Follower


class Notifier:
    def __init__(self, world):
        self._world, self.inbox, self.received = world, {}, set()
        Follower(world, self._follow)

    def _follow(self, event):
        if (notification := notifications.notification_for(event)) and notification.id not in self.inbox:
            self.inbox[notification.id] = notification
            self._deliver(notification, 1)

    def _deliver(self, notification, attempt):
        world = self._world
        status = world.random.choice((302, 404, 429, 503)) if world.fault(2) else 204
        if status == 204:
            self.received.add(notification.id)
        age, patience = world.now - notification.time, timedelta(days=3)
        _, wait = attempts.next_step(attempts.of_status(status), attempt, age, first=1, most=30, patience=patience)
        if wait is not None:
            world.after(wait, self._deliver, notification, attempt + 1)


class Reconciler:
    """One check stands for all, since they share the rules for findings. What each looks for is SQL, and tested as such."""

    def __init__(self, world, billing):
        self._world, self._billing, self.findings = world, billing, {}
        for moment in range(10, 3 * FAULTS_END, 10):
            world.after(moment, self.scan)

    def scan(self):
        world, top_ups = self._world, self._billing.top_ups
        examined = [subject for subject in top_ups if not world.fault(2)]
        seen = [findings.Observation(it, None, "") for it in examined if top_ups[it].state == "needs_review"]
        for finding in findings.review("review", "standing", "", self.findings, examined, seen, world.now):
            assert not finding.closed_at or top_ups[finding.subject].state != "needs_review", (
                "P4: a finding closed too soon"
            )
            known = self.findings.get(finding.subject)
            assert not known or known.closed_at or known.id == finding.id, "P6: two findings for one condition"
            self.findings[finding.subject] = finding
