"""From each release to today's code, the two side by side, and back again: the promises of docs/deploy.md."""

import subprocess
from contextlib import ExitStack, closing
from signal import SIGTERM
from types import SimpleNamespace

import psutil
import pytest

from tests.conftest import QUICK
from tests.plugins.payments import provider_settings
from tests.standins.coinpayments import CoinPayments
from tests.standins.runpod import KEY, RunPod
from tests.standins.stripe import Stripe
from tests.support import invariants
from tests.support.books import rot13
from tests.support.customer import Book, Customer, prose
from tests.support.stack import Stack
from tests.support.waiting import eventually
from tests.unit.documents.samples import DAWN, DUSK, SAMPLES
from tests.upgrade import replicas, snapshot
from tests.upgrade.releases import RELEASES, install
from tests.upgrade.workspace import CORRECTION, Workspace, all_books, small_books


@pytest.fixture
def runpod():
    with closing(RunPod()) as endpoint:
        yield endpoint


@pytest.fixture
def stripe():
    with closing(Stripe()) as provider:
        provider.sends_webhooks = False
        provider.managed_payments = provider.automatic_tax = False  # the first release does not turn them off
        yield provider


@pytest.fixture
def own(tmp_path, runpod, stripe, mail):
    """A stack that is not started yet."""
    with closing(CoinPayments()) as coinpayments:
        settings = QUICK | provider_settings(stripe, coinpayments)
        settings |= {"OCTAVO_RUNPOD_URL": runpod.url, "OCTAVO_RUNPOD_API_KEY": KEY, "OCTAVO_SMTP_URL": mail.url}
        settings |= {"OCTAVO_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1", "OCTAVO_POLL_SECONDS": "0.5"}
        settings |= {"OCTAVO_OUTCOME_SECONDS": "1", "OCTAVO_STRIPE_REQUESTS_PER_SECOND": "200"}
        yield Stack(tmp_path, settings | {"OCTAVO_MAILS_PER_HOUR": "1000"})  # a letter for each book, at once


@pytest.fixture
def new_workspace(own, runpod, stripe, mail, new_subscriber):
    return lambda: Workspace(own, runpod, stripe, mail, new_subscriber())


def running(stack, python=Stack.python):
    """Starts `octavo up` of the release that this Python has, to be used in a `with`."""
    stack.python = python
    with ExitStack() as started:
        started.enter_context(stack)
        for service in replicas.SERVICES:
            assert psutil.Process(stack.info["pids"][service]).cmdline()[0] == str(python)
        return started.pop_all()


def at_rest(stack, workspace):
    invariants.hold(stack)

    def delivered():
        # Mail that is held back for a summary would wait for a quarter of an hour.
        stack.sql("UPDATE notifier.deliveries SET due_at = now() WHERE due_at > now() + interval '2 minutes'")
        return not workspace.customer.items("/v1/deliveries", state="pending")

    eventually(delivered, "the deliveries")
    return snapshot.take(workspace.customer)


def leave_commands_unanswered(stack):
    """An upload and a correction that only the outbox and Kafka have when the stack stops. Gives a check of them."""
    customer = stack.customer()
    corrected = customer.book(1)
    with stack.not_restarted("pipeline"):
        stack.signal("pipeline")
        assert customer.http.put(f"{corrected.path}/pages/1", json={"translation": [CORRECTION]}).status_code == 202
        uploaded = Book(customer, customer.post_file(prose(1)[1][0].encode()).json()["id"])
        stack.stop()

    def check():
        eventually(lambda: customer.get(f"{corrected.path}/pages/1").json()["translation"] == [CORRECTION])
        uploaded.wait_for("ready", total=1)

    return check


def upgrade(stack, old, new_workspace, to_finish, to_half_run):
    """Fills a home with the old release, and leaves today's code running on it, to be used in a `with`."""
    with running(stack, old):
        workspace = new_workspace()
        workspace.fill(to_finish, to_half_run)
        books = workspace.finished | workspace.half_run
        before, files = at_rest(stack, workspace), snapshot.downloads(books)
        assert [name for name in workspace.finished if CORRECTION not in str(files[name])] == []
        local_key = stack.info["api_key"]
        check_commands = leave_commands_unanswered(stack)

    with ExitStack() as started:
        started.enter_context(running(stack))
        assert stack.info["api_key"] == local_key
        assert list(snapshot.differences(before, snapshot.take(workspace.customer))) == []
        changed = list(snapshot.differences(files, snapshot.downloads(books)))
        assert not changed, "\n".join(changed)
        workspace.check_access()
        workspace.finish()
        check_commands()
        invariants.hold(stack)
        return workspace, started.pop_all()


def check_revised_edition(book):
    """The first release took this book's indented prose for code. Today it is offered, and only that is charged."""
    customer, missed = book.customer, [DUSK, DAWN]
    reading = customer.get(f"{book.path}/reading").json()
    assert book.status["notices"] and reading["revision_offered"]
    assert [place["text"] for place in reading["left_out"][0]["places"]] == missed
    assert DUSK in book.download().decode()

    revised = Book(customer, customer.http.post(f"{book.path}/reading").raise_for_status().json()["id"])
    revised.wait_for("ready")
    revised.translate()

    assert sum(page["characters"] for page in revised.pages) == sum(map(len, missed))
    assert revised.download().decode() == rot13(SAMPLES["indented prose"].decode())
    assert not customer.get(f"{revised.path}/reading").json()["revision_offered"]


def through(customer, url):
    customer.http.base_url = url
    return customer


def assert_paid_once(book):
    book.wait_for("complete")
    texts = [book.customer.get(f"{book.path}/pages/{page['number']}").json()["translation"] for page in book.pages]
    assert texts == [[rot13(paragraph)] for paragraph in book.paragraphs]
    left = 100 - sum(book.prices)
    eventually(lambda: book.customer.wallet == {"balance": left, "held": 0, "available": left}, "the charges")
    eventually(
        lambda: [it["kind"] for it in book.customer.items("/v1/notifications")] == ["book_complete"], "the notification"
    )


def work_side_by_side(stack, old_urls):
    """Books go in through one API and on through the other, until each consumer of both releases has had a share."""
    urls = [url for it in ("pipeline", "billing", "notifier") for url in (old_urls[it], stack.url_of(it))]
    before, apis = list(map(replicas.messages_handled, urls)), [stack.url, old_urls["api"]]
    for number in range(40):
        apis.reverse()
        book = through(stack.customer(), apis[0]).book(2)
        through(book.customer, apis[1])
        book.do("process")
        assert_paid_once(book)
        if number and all(replicas.messages_handled(url) > count for url, count in zip(urls, before, strict=True)):
            return
    raise AssertionError("One of the replicas was never given a message.")


def half_run_book(stack, runpod):
    book = stack.customer().book(3)
    runpod.script(book.on_page(3), then="hold")
    book.do("process")
    book.wait_for(translated=2)
    return book


def assert_migrates(python, environment):
    result = subprocess.run([python, "-m", "octavo", "migrate"], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def roll_back(stack, runpod, old, old_urls, workspace):
    """As Helm does it: the new replicas go, the old ones stay, and the database is left as it is."""
    book, before = half_run_book(stack, runpod), at_rest(stack, workspace)
    environment = stack.environment_of("api")
    pdf = stack.customer().upload(small_books()["lamp.pdf"], "lamp.pdf")
    pdf.translate()
    with stack.not_restarted(*replicas.SERVICES):
        stack.signal(replicas.SERVICES, SIGTERM)
        # Compose and `octavo up` run the old release's migration too.
        assert_migrates(old, environment)
        stack.admin.base_url = old_urls["api"]
        assert list(snapshot.differences(snapshot.take(through(workspace.customer, old_urls["api"])), before)) == []
        through(pdf.customer, old_urls["api"])
        assert rot13("She was _very_ tired.") in pdf.download(format="txt").decode()
        through(book.customer, old_urls["api"])
        runpod.release(book.mark)
        assert_paid_once(book)
        invariants.hold(stack)
        assert stack.admin.get("/v1/admin/dead-letters").json()["items"] == []
        assert replicas.failed_statements(stack) == []
        stack.stop()
    through(workspace.customer, stack.url)


def test_a_home_of_the_last_release_is_upgraded_whole_runs_beside_it_and_is_rolled_back(
    tmp_path, own, runpod, new_workspace
):
    old = install(RELEASES[-1], tmp_path / "release", own_dependencies=False)
    files = list(small_books().items())
    workspace, stack = upgrade(own, old, new_workspace, dict(files[1::2]), dict(files[::2]))

    with stack:
        check_revised_edition(workspace.misread)
        with replicas.old_replicas(own, old) as old_urls:
            work_side_by_side(own, old_urls)
            roll_back(own, runpod, old, old_urls, workspace)


@pytest.mark.slow
@pytest.mark.timeout(7200)
@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.soak
def test_every_book_of_every_release_is_whole_after_an_upgrade(release, tmp_path, own, new_workspace):
    old = install(release, tmp_path / "release", own_dependencies=True)
    _, stack = upgrade(own, old, new_workspace, all_books(), all_books())
    with stack:
        assert replicas.failed_statements(own) == []


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.soak
def test_each_service_of_the_last_release_works_among_todays_and_its_stack_starts_again_on_the_home(
    tmp_path, own, runpod, new_workspace
):
    old = install(RELEASES[-1], tmp_path / "release", own_dependencies=True)
    with running(own, old):
        pass

    with running(own):
        for service in replicas.SERVICES:
            with replicas.old_replicas(own, old, [service]) as urls, own.down(service, number=SIGTERM):
                own.admin.base_url = urls.get("api", own.url)
                book = Customer(SimpleNamespace(url=own.admin.base_url, admin=own.admin), "100").book(2)
                book.do("process")
                assert_paid_once(book)
                invariants.hold(own)
            own.admin.base_url = own.url
        workspace = new_workspace()
        workspace.fill(small_books(), small_books())
        books = workspace.finished | workspace.half_run
        before, files = at_rest(own, workspace), snapshot.downloads(books)

    with running(own, old):
        assert list(snapshot.differences(snapshot.take(workspace.customer), before)) == []
        assert list(snapshot.differences(snapshot.downloads(books), files)) == []
        workspace.finish()
        workspace = new_workspace()
        workspace.fill(small_books(), small_books())
        before = at_rest(own, workspace)

    with running(own):
        assert list(snapshot.differences(before, at_rest(own, workspace))) == []
        workspace.finish()
        invariants.hold(own)
        assert replicas.failed_statements(own) == []
        # Today's code will be rolled back to in its turn.
        assert own.sql("UPDATE billing.octavo_billing_revisions SET version_num = version_num || '_next'")
        assert_migrates(own.python, own.environment_of("api"))
