from pydantic import Field

from octavo_runtime.settings import Settings


class DocumentSettings(Settings):
    """Reading and writing books"""

    document_max_bytes: int = Field(200 * 2**20, gt=0)
    """The largest file that is read."""
    document_max_unpacked_bytes: int = Field(2**30, gt=0)
    """The most that an EPUB or DOCX may unpack to."""
    document_max_markup_bytes: int = Field(150 * 2**20, gt=0)
    """The most XML and HTML in one book."""
    document_max_files: int = Field(50_000, gt=0)
    """The most files inside an EPUB or DOCX."""
    document_max_pages: int = Field(20_000, gt=0)
    """The most pages in a book."""
    document_max_scanned_pages: int = Field(2_000, ge=0)
    """The most pages of one PDF that go through OCR."""
    document_max_depth: int = Field(200, gt=0, le=250)
    """How deep markup may nest."""
    document_memory_bytes: int = Field(3 * 2**30, gt=0)
    """The memory that reading or writing one book may take (enforced on Linux)."""
    document_cpu_seconds: int = Field(900, gt=0)
    """The processor time that reading or writing one book may take, and OCR of each page. Past it the file is refused."""
    document_wall_seconds: int = Field(4 * 3600, gt=0)
    """The time after which reading or writing, with OCR and downloads, is given up, to be tried again."""
