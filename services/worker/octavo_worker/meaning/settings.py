from pydantic import Field

from octavo_runtime.settings import Settings


class MeaningSettings(Settings):
    """The worker's check of meaning"""

    meaning_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    """A BERT sentence-embedding model with `sentencepiece.bpe.model`: its name on Hugging Face, or its folder.
    The check's thresholds and languages are those of the default."""
    meaning_threads: int = Field(2, ge=1, le=256)
    """How many pages are checked at once, each on one core."""
