"""The check of a draft's meaning on a CPU, by a multilingual sentence-embedding model on CTranslate2."""
