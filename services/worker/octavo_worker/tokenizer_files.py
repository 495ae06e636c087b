"""The name of the SentencePiece file in each kind of model's folder."""

TOKENIZER = "spiece.model"
ENCODER_TOKENIZER = "sentencepiece.bpe.model"
