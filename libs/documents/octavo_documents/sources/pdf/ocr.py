"""Reads scanned pages with Tesseract, which is fetched on first use."""

import io
import os
import re
import shutil
import signal
import subprocess
from functools import cache
from statistics import fmean
from typing import TypedDict

from babel.core import get_global
from lxml import etree
from PIL import Image

from octavo_documents.languages import detect, primary
from octavo_documents.limits import too_complex
from octavo_documents.markup import Element, all_text
from octavo_documents.model import Unreadable
from octavo_documents.sources.pdf.skew import straightened

DPI = 300
_SURE = 75
_MODELS = {"zh": "chi_sim", "nb": "nor", "nn": "nor", "no": "nor", "tl": "fil", "ku": "kmr"}
_SCRIPTS = {
    "Latin": "en", "Cyrillic": "ru", "Greek": "el", "Arabic": "ar", "Hebrew": "he", "Han": "zh", "Japanese": "ja",
    "Hiragana": "ja", "Katakana": "ja", "Hangul": "ko", "Korean": "ko", "Devanagari": "hi", "Bengali": "bn",
    "Tamil": "ta", "Telugu": "te", "Kannada": "kn", "Malayalam": "ml", "Thai": "th", "Armenian": "hy", "Fraktur": "de",
}  # fmt: skip


class Scan(TypedDict):
    """What was read on one page, in shares of a thousand of its width."""

    lines: list[tuple[float, float, list[tuple[str, float, float]]]]
    """Each line's baseline, size, and words with their left and right."""
    photos: list[list[float]]
    height: float
    turn: int
    confidence: float


@cache
def _installed(program: str) -> set[str]:
    return set(subprocess.run([program, "--list-langs"], capture_output=True, text=True, check=True).stdout.split())


@cache
def _fetched() -> str:
    from octavo_programs import conda_prefix

    return str(conda_prefix("tesseract", ["tesseract=5"]) / "bin" / "tesseract")


def _program_and_model(language: str) -> tuple[str, str] | None:
    code = primary(language)
    names = {long for long, short in get_global("language_aliases").items() if short == code} | {
        _MODELS.get(code, code)
    }
    if code == "zh" and re.search("hant|tw|hk", language, re.I):
        names = {"chi_tra"}
    own = shutil.which("tesseract")
    program = own if own and "osd" in _installed(own) and names & _installed(own) else _fetched()
    models = sorted(names & _installed(program))
    return (program, models[0]) if models else None


def _tesseract(program: str, image: Image.Image, *options: str) -> subprocess.CompletedProcess[bytes]:
    image.save(pixels := io.BytesIO(), "PPM")
    command = [program, "stdin", "stdout", "--dpi", str(DPI), *options]
    done = subprocess.run(
        command, input=pixels.getvalue(), capture_output=True, env=os.environ | {"OMP_THREAD_LIMIT": "1"}
    )
    if done.returncode == -signal.SIGXCPU:
        raise too_complex("time")
    return done


def _orientation(program: str, image: Image.Image) -> tuple[int, str]:
    """How far to turn the page clockwise, and its script. With too little text there is no answer."""
    told = _tesseract(program, image, "--psm", "0").stdout.decode()
    turn, script = re.search(r"Rotate: (\d+)", told), re.search(r"Script: (\w+)", told)
    return int(turn[1]) if turn else 0, script[1] if script else "Latin"


def _numbers(element: Element, name: str) -> list[float]:
    found = re.search(rf"\b{name} ([-\d. ]+)", element.get("title", ""))
    return [float(number) for number in found[1].split()] if found else [0.0, 0.0]


def _read(program: str, model: str, image: Image.Image, turn: int) -> Scan:
    image = straightened(image.rotate(-turn, expand=True) if turn else image)
    done = _tesseract(program, image, "-l", model, "-c", "tessedit_create_hocr=1")
    done.check_returncode()
    root = etree.fromstring(done.stdout, etree.XMLParser(recover=True, resolve_entities=False))
    scale = 1000 / image.width
    scan = Scan(lines=[], photos=[], height=image.height * scale, turn=turn, confidence=0)
    confidences: list[float] = []
    lines = root.findall(".//{*}p/{*}span")
    # Tesseract reads lines that run downwards, as in vertical Japanese or on a page turned to the right, where they are.
    boxes = [_numbers(line, "bbox") for line in lines]
    if downwards := sum(y1 - y0 - (x1 - x0) for x0, y0, x1, y1 in boxes) > 0:
        scan["height"] = 1000
    start, end = (1, 3) if downwards else (0, 2)
    for line, (left, _, right, bottom) in zip(lines, boxes, strict=True):
        words = [word for word in line if all_text(word).strip(" \n_~")]  # specks come out as those
        sure = [_numbers(word, "x_wconf")[0] for word in words]
        confidences += sure
        if sure and fmean(sure) > 40:  # specks and pictures come out as unsure words
            slope, offset = _numbers(line, "baseline")
            baseline = image.width - (left + right) / 2 if downwards else bottom + offset + slope * (right - left) / 2
            placed = [
                (all_text(w).strip(), _numbers(w, "bbox")[start] * scale, _numbers(w, "bbox")[end] * scale)
                for w in words
            ]
            scan["lines"].append((baseline * scale, _numbers(line, "x_size")[0] * scale, placed))
    photos = [] if downwards else root.findall(".//*[@class='ocr_photo']")
    scan["photos"] = [[n * scale for n in _numbers(photo, "bbox")] for photo in photos]
    scan["confidence"] = fmean(confidences or [0])
    return scan


def read_page(image: Image.Image, language: str) -> Scan:
    if not (found := _program_and_model(language)):
        raise Unreadable(
            "no_ocr", "This is a scan in a language that OCR here cannot read. Upload a copy that has text."
        )
    scan = _read(*found, image, 0)
    upright = scan["confidence"] >= _SURE and sum(size > 60 for _, size, _ in scan["lines"]) <= len(scan["lines"]) / 2
    if not upright and (turn := _orientation(found[0], image)[0]):
        return max(
            _read(*found, image, turn), scan, key=lambda scan: scan["confidence"] * (1 + 0.1 * bool(scan["turn"]))
        )
    return scan


def _text_of(scan: Scan) -> list[str]:
    return [" ".join(word for word, _, _ in words) for _, _, words in scan["lines"]]


def first_reading(image: Image.Image) -> tuple[str, Scan]:
    """A page's language and its text, when nothing is known: by its script, and then by what that lets us read."""
    language, scan = "en", read_page(image, "en")
    if scan["confidence"] < _SURE and (found := _program_and_model(language)):
        guess = _SCRIPTS.get(_orientation(found[0], image)[1], "en")
        if guess != language and (other := read_page(image, guess))["confidence"] > scan["confidence"]:
            language, scan = guess, other
    detected = detect(_text_of(scan), language)
    if detected != language and _program_and_model(detected):
        return detected, read_page(image, detected)
    return language, scan
