"""A translated PDF in its source's own pages.

For each page, `erasing` takes the old words out, `frames` and `room` find where the new ones may go, `fitting` chooses
their size, and `typesetter` sets them. `writer` runs these steps over the book.
"""
