"""Series: books that share a glossary, a style and notes for each language."""
