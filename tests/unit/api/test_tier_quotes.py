from decimal import Decimal

from octavo_api.books.domain.tiers import on_offer, quote_micros
from octavo_translation.catalogue import Offer

STANDARD, FRENCH = Offer("standard", Decimal(10)), Offer("french", Decimal(20), pairs=[("en", "fr")])


def test_each_page_is_rounded_up_by_itself():
    assert quote_micros(Offer("cheap", Decimal("0.001")), {1500: 3, 1: 2}) == 3 * 2 + 2 * 1


def test_a_tier_without_the_book_s_languages_is_not_offered():
    assert on_offer([STANDARD, FRENCH], STANDARD, "en", "de") == [STANDARD]
    assert on_offer([STANDARD, FRENCH], STANDARD, "en", "fr") == [STANDARD, FRENCH]


def test_a_book_keeps_its_tier_s_price_and_steps_when_the_catalogue_changes():
    bought = Offer("standard", Decimal(7), steps=("translate", "check"))

    assert on_offer([STANDARD, FRENCH], bought, "en", "fr") == [bought, FRENCH]
    assert on_offer([FRENCH], bought, "en", "fr") == [FRENCH, bought]
