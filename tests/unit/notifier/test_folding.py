from datetime import timedelta

from octavo_notifier.domain.folding import Mail, goes_alone
from octavo_notifier.domain.wording import Letter, summary

MINUTE = timedelta(minutes=1)


def alone(mail, *last_hour):
    return goes_alone(mail, last_hour, per_hour=3, repeat_within=15 * MINUTE)


def test_the_same_news_of_one_book_waits_unless_it_is_old_or_about_money():
    news, receipt = Mail("needs_credit", "emma"), Mail("top_up_confirmed", None)

    assert not alone(news, Mail("needs_credit", "emma", 14 * MINUTE))
    assert alone(news, Mail("needs_credit", "emma", 15 * MINUTE))
    assert alone(news, Mail("book_failed", "emma"), Mail("needs_credit", "another"))
    assert alone(receipt, receipt)


def test_past_the_hourly_limit_everything_waits():
    assert not alone(Mail("top_up_confirmed", None), *(Mail("book_rejected", str(n), 59 * MINUTE) for n in range(3)))


def test_a_summary_counts_everything_and_lists_the_latest():
    letter = summary([(Letter(f"Book {n}", "", "", ""), 2) for n in range(1000)], "https://octavo.example/")

    assert letter.subject == "2,000 more notifications from Octavo"
    assert letter.body.count("\n\n") == 30 and "Book 999 (2 times)" in letter.body
