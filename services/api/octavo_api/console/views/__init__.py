"""Each module here has a `router` of pages, and of the forms that those pages post."""
