"""What a stranger gets for nothing."""

from decimal import Decimal

from tests.console.test_addresses import signed_in_by_mail, workspace_of
from tests.support import books
from tests.support.customer import prose
from tests.support.racing import at_once
from tests.support.waiting import eventually


def test_an_estimate_needs_no_key_and_the_shop_names_who_sees_the_text(shop):
    admin = shop.stack.admin
    priced = admin.get("/v1/estimates?characters=100000", headers={"Authorization": ""}).json()["items"]
    assert [Decimal(it["price"]) for it in priced] == [1, Decimal("0.0001"), 4, 9]
    assert admin.get("/v1/estimates?words=1000").json()["items"][0] == {"tier": "standard", "price": "0.060000"}
    assert {admin.get(f"/v1/estimates{it}").status_code for it in ("", "?words=0", "?words=1&characters=1")} == {422}
    assert [it["name"] for it in admin.get("/v1/shop").json()["processors"]] == [None]


def test_the_welcome_credit_is_given_once_to_a_mailbox_and_within_the_days_total(shop, mail):
    def welcomed(address):
        workspace_id = workspace_of(signed_in_by_mail(shop.stack, mail, address))
        return len(
            shop.stack.sql("SELECT FROM api.activity WHERE workspace_id = %s AND amount_micros = 500000", workspace_id)
        )

    address = mail.new_address()
    assert [welcomed(address), welcomed(address.replace("@", "+again@"))] == [1, 0]
    assert sorted(at_once(*[lambda: welcomed(mail.new_address())] * 3)) == [0, 0, 1]
    letter = mail.to(address)[0]
    assert (
        letter["Subject"] == "Sign in to Harbour & Sons" and "20457 Hamburg" in letter.get_body("plain").get_content()
    )
    granted = "SELECT workspace_id FROM billing.wallets_view WHERE balance_micros = 500000"
    eventually(lambda: len(shop.stack.sql(granted)) == 2, "the credit")
    assert shop.stack.sql(f"{granted} INTERSECT SELECT * FROM billing.payers_view") == []


def test_storage_imports_and_scans_are_limited_until_a_workspace_has_paid(shop):
    newcomer = shop.stack.customer("0")
    large = [books.epub(f"<p>{prose(1)[1][0]}</p>") + bytes(600_000) for _ in "ab"]
    answers = sorted(
        at_once(*[lambda it=it: newcomer.post_file(it, "large.epub") for it in large]), key=lambda it: it.status_code
    )
    assert answers[0].is_success and answers[1].json()["code"] == "storage_limit" and "top up" in answers[1].text

    pages = "#set page(width: 4cm, height: 2cm, margin: 2mm)\n" + "\n#pagebreak()\n".join(
        ["The lamp is lit at dusk."] * 10
    )
    scan = newcomer.upload(books.scan(books.pdf(pages)), "scan.pdf").status  # its first page counts as a cover
    assert scan["state"] == "rejected" and "9 scanned pages, and we read 8 a day" in scan["error"]

    kept = newcomer.book(1)
    refused = newcomer.post_file(b"The keeper lit the lamp.")
    assert refused.status_code == 429 and int(refused.headers["Retry-After"]) > 3600 and "top-up raises" in refused.text
    assert newcomer.post_file(kept.paragraphs[0].encode()).json()["id"] == kept.id

    newcomer.credit("1")
    eventually(lambda: newcomer.get("/v1/limits").json()["has_paid"], "the credit")
    assert all(newcomer.post_file(it, "large.epub").is_success for it in large)
