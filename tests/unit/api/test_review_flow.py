from octavo_api.review.domain.flow import Place, around, part


def test_a_long_chapter_is_read_in_parts_that_count_from_its_first_page():
    assert part(5, 9, 7) == range(5, 10)
    assert [part(5, 70, page) for page in (34, 35, 70)] == [range(5, 35), range(35, 65), range(65, 71)]


def test_the_next_open_place_is_beyond_the_pages_shown_and_the_end_leads_to_the_beginning():
    places = [Place(9, 1), Place(2, 0), Place(5, 3), Place(9, 0)]

    assert around(places, range(4, 7)) == (Place(2, 0), Place(9, 0))
    assert around(places, range(7, 10)) == (Place(5, 3), Place(2, 0))
    assert around(places, range(1, 10)) == (None, None)
