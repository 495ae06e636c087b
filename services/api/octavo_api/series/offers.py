"""Names that a book has settled, offered to its series. They are worked out on each read, and so go with their book."""

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.guides import store as guide_store
from octavo_api.notes import store as note_store
from octavo_api.series.domain import offers as rules
from octavo_api.series.guides import OwnGuide
from octavo_api.series.schemas import Answered, Answers, Offer, Offers
from octavo_api.series.store import SeriesGuide
from octavo_api.web.context import Context
from octavo_api.web.problems import Problem
from octavo_api.web.shapes import NUMBER, Paging
from octavo_database import Transaction


def _volume(tx: Transaction, book_id: str, language: str) -> rules.Volume:
    stored = note_store.Stored.load(tx, book_id)
    guide = rules.Guide(guide_store.get_glossary(tx, book_id, language), stored.entries())
    return rules.Volume(book_id, guide, stored.corrections)


def _open(tx: Transaction, guide: SeriesGuide) -> list[rules.Offer]:
    book_ids = tx.values(
        "SELECT id FROM uploads WHERE (series_id, target_language) = (%(series)s, %(language)s) ORDER BY created_at, id",
        series=guide.series_id,
        language=guide.language,
    )
    answered = set(tx.values("SELECT offer_id FROM answered_offers WHERE guide_id = %(id)s", id=guide.id))
    volumes = (_volume(tx, book_id, guide.language) for book_id in book_ids)
    return rules.offers(rules.Guide(guide.glossary.read(tx), guide.notes.read(tx)), volumes, answered)


def _shown(offer: rules.Offer) -> Offer:
    name, offered = rules.in_words(offer.entry)
    present = rules.in_words(offer.present)[1] if offer.present else None
    fields = {"id": offer.id, "kind": note_store.kind(offer.key), "name": name, "offered": offered, "present": present}
    return Offer.model_validate(fields | {"by_hand": offer.by_hand, "book_id": offer.book_id})


@requires(Permission.ADD_BOOKS)
async def list_offers(api: Context, actor: Caller, guide: OwnGuide, window: Paging) -> Offers:
    """The names and terms that its books have settled or corrected, and that the series lacks or has otherwise."""
    (start,) = window.after(NUMBER, (0,))
    async with api.turns.of(actor.workspace_id):
        found = await api.run(_open, guide)
    page = window.listing(found[start : start + window.limit + 1], _shown, lambda _: (start + window.limit,))
    return Offers(items=page.items, next_cursor=page.next_cursor, count=len(found))


def _answer(tx: Transaction, guide: SeriesGuide, answers: Answers) -> Answered:
    series = rules.Guide(guide.glossary.lock(tx), guide.notes.read(tx))
    found, accept, decline = _open(tx, guide), set(answers.accept), set(answers.decline)
    declined = [it for it in found if it.id in decline]
    accepted = [it for it in found if it.id in accept]
    accepted += [it for it in found if answers.accept_rest and it.id not in accept and it.id not in decline]
    series = rules.accept(series, accepted)
    guide.glossary.save(tx, dict(series.glossary), None)
    guide.notes.save(tx, series.notes, None)
    # Or the volume that has the replaced spelling would offer it straight back.
    replaced = [rules.Offer(it.key, it.present, None, it.book_id, False) for it in accepted if it.present]
    tx.execute(
        "INSERT INTO answered_offers SELECT %(id)s, unnest(%(offers)s::text[]) ON CONFLICT DO NOTHING",
        id=guide.id,
        offers=[it.id for it in (*accepted, *declined, *replaced)],
    )
    return Answered(accepted=len({it.key for it in accepted}), declined=len(declined))


@requires(Permission.ADD_BOOKS)
async def answer_offers(api: Context, actor: Caller, guide: OwnGuide, answers: Answers) -> Answered:
    """Take offers into the series, or decline them. Of two spellings of one name, the first in the list is taken."""
    if set(answers.accept) & set(answers.decline):
        raise Problem(422, "invalid_request", "An offer is in both `accept` and `decline`. Keep it in one of them.")
    async with api.turns.of(actor.workspace_id):
        return await api.run(_answer, guide, answers)
