"""Language tags, writing direction, and telling a book's language."""

import re
from dataclasses import dataclass

_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*")
_RIGHT_TO_LEFT = {"ar", "arc", "ckb", "dv", "fa", "he", "iw", "ks", "prs", "ps", "sd", "syr", "ug", "ur", "yi"}
_RIGHT_TO_LEFT_SCRIPTS = {"arab", "hebr", "thaa", "syrc", "nkoo", "adlm"}
_VERTICAL = {"ja", "yue", "zh"}
_ENGLISH = re.compile(r"\b(?:the|and|that|with|his|she|you|which|this|from|they|have|were|it|not|but)\b", re.I)
_SAMPLE_CHARACTERS = 12_000
_ENOUGH_LATIN_LETTERS = 60


def primary(tag: str) -> str:
    return tag.replace("_", "-").partition("-")[0].strip().lower()


def right_to_left(tag: str) -> bool:
    language, *rest = tag.lower().replace("_", "-").split("-")
    script = next((subtag for subtag in rest if len(subtag) == 4), None)
    return script in _RIGHT_TO_LEFT_SCRIPTS if script else language in _RIGHT_TO_LEFT


def direction(tag: str) -> str:
    return "rtl" if right_to_left(tag) else "ltr"


@dataclass(frozen=True, slots=True)
class Languages:
    source: str
    target: str

    @property
    def turns(self) -> bool:
        return right_to_left(self.source) != right_to_left(self.target)

    @property
    def may_be_vertical(self) -> bool:
        return primary(self.target) in _VERTICAL

    @property
    def leaves_vertical(self) -> bool:
        return primary(self.source) in _VERTICAL and not self.may_be_vertical


def detect(paragraphs: list[str], declared: str | None) -> str:
    """Files often declare their editor's language and not their own, so enough text outweighs what they say."""
    declared = (declared or "").strip().replace("_", "-")
    if not _TAG.fullmatch(declared) or primary(declared) in ("und", "mul", "zxx"):
        declared = ""
    step = max(1, sum(min(len(paragraph), 400) for paragraph in paragraphs) // _SAMPLE_CHARACTERS)
    sample = " ".join(paragraph[:400] for paragraph in paragraphs[::step])
    letters = [character for character in sample if character.isalpha()]
    latin = sum(letter < "\u0250" for letter in letters) > len(letters) / 2
    if latin and len(letters) < _ENOUGH_LATIN_LETTERS:
        return primary(declared) or "en"
    if latin and len(_ENGLISH.findall(sample)) > 0.1 * len(sample.split()):
        return "en"  # the commonest case, without loading the model
    found, sure = _classify(sample)
    if not sure or (latin and len(set(sample.lower().split())) < 12):
        found = primary(declared) or ("en" if latin else found)
    elif found == "no" and primary(declared) in ("nb", "nn"):
        found = primary(declared)
    if found == "zh" and len(sample.encode("big5", "ignore")) > len(sample.encode("gb2312", "ignore")):
        return "zh-Hant"
    return found


def _classify(sample: str) -> tuple[str, bool]:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    language, chance = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True).classify(sample)
    return language, chance > 0.5
