from tests.support.waiting import eventually


def inbox(customer, **query):
    return customer.items("/v1/notifications", **query)


def test_a_complete_book_is_in_the_inbox_until_it_is_read(customer):
    book = customer.book()
    done = book.translate()

    [told] = eventually(lambda: inbox(customer, unread=True))

    assert (told["kind"], told["book_id"], told["title"]) == ("book_complete", book.id, done["title"])
    assert told["data"] == {"pages": 3, "charged": done["charged"]}
    assert customer.http.post("/v1/notifications/read", json={"ids": [told["id"]]}).json() == {"unread": 0}
    assert inbox(customer, unread=True) == []
    assert inbox(customer) == [told | {"read": True}]
