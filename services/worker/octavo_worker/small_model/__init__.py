"""A T5-family model on CTranslate2, with no PyTorch."""
