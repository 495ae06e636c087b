"""PDF: words with places, from its text or from OCR, made into lines, columns and paragraphs."""
