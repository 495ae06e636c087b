"""A book as a file: the translation, XLIFF and the report."""
