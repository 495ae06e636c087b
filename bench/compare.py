"""One book through two tiers or engines: cost, time, steadiness of names, doubts, chrF, and a blind page to judge them on.

The engines are those that the OCTAVO_ variables set, and they are paid as usual. A .tsv file of aligned sentences, as for
bench.quality, is scored by chrF too. With no book, the sample goes through two tiers of a stand-in, which shows only the form.
"""

import argparse
import json
import random
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import jinja2
from sacrebleu import corpus_chrf

from bench import quality
from octavo_runtime.settings import BadSetting
from octavo_segments import plain
from octavo_translation import catalogue, steadiness
from octavo_translation.steadiness import Paragraph
from tests.standins.llm import Llm

HERE = Path(__file__).parent
STAND_IN = """
[engines.stand-in]
kind = "openai"
url = "{url}"
cost = {{ input = "2", cached_input = "0.2", output = "8" }}

[tiers.standard]
price = "10"
translate = ["stand-in"]

[tiers.publish]
price = "30"
read = ["stand-in"]
translate = ["stand-in"]
edit = ["stand-in"]
check = ["stand-in"]
"""


@dataclass
class Run:
    name: str
    figures: dict[str, str]
    paragraphs: dict[tuple[int, int], Paragraph]
    """By page and index."""


def tier_for(engine):
    name = json.dumps(engine)
    return f'\n[tiers.{name}]\nprice = "10"\ntranslate = [{name}]\n'


@contextmanager
def settings_for(names, stand_in):
    """An engine that is named gets a tier of its own, which only translates."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "catalogue.toml"
        if stand_in:
            with Llm() as llm:
                llm.steps.edit = lambda paragraph: paragraph.replace(" naq ", " naq gura ")
                path.write_text(STAND_IN.format(url=llm.url))
                yield {"OCTAVO_CATALOGUE": str(path)}
            return
        settings, listed = quality.engine_settings(), catalogue.load()
        choices = [*listed.tiers, *(listed.engines if "OCTAVO_CATALOGUE" in settings else ())]
        if unknown := [name for name in names if name not in choices]:
            raise BadSetting(f"There is no tier or engine {unknown[0]!r}. Choose from: {', '.join(choices)}.")
        if "OCTAVO_CATALOGUE" in settings:
            added = "".join(tier_for(name) for name in set(names) - set(listed.tiers))
            path.write_text(Path(settings["OCTAVO_CATALOGUE"]).read_text() + added)
            settings["OCTAVO_CATALOGUE"] = str(path)
        yield settings


def names_kept(book, paragraphs, language):
    """Both sides get the same names, and each its own usual spellings. The book's report would use one side's notes."""
    proposed = [it["term"] for it in book.customer.items(f"{book.path}/terms")]
    found = steadiness.measure(paragraphs, steadiness.usual_spellings(paragraphs, proposed), language)
    # A name with no usual spelling is the least steady of all, so it counts as never kept.
    everywhere = steadiness.measure(paragraphs, {name: name for name in proposed}, language)
    kept, total = sum(it.kept for it in found.values()), sum(it.paragraphs for it in everywhere.values())
    return f"{kept / total:.1%} of {total:,}" if total else "no names"


def run(customer, tier, content, file_name, source, target, references, checker):
    started = time.monotonic()
    book = quality.translate(customer, content, file_name, source_language=source, target_language=target, tier=tier)
    seconds, status = time.monotonic() - started, book.status
    if status["active_job"]:  # it waits on something, and must not compete with the other side
        book.do("pause")
    pages = [customer.get(f"{book.path}/pages/{it['number']}").json() for it in book.pages]
    pages = [page for page in pages if page["translation"]]
    paragraphs = {
        (page["number"], index): Paragraph(page["number"], *map(plain, pair))
        for page in pages
        for index, pair in enumerate(zip(page["source"], page["translation"], strict=True))
    }
    report = customer.get(f"{book.path}/report").json()
    (used,) = customer.stack.sql(
        """SELECT coalesce(sum(calls), 0) AS calls, coalesce(sum(input_tokens + output_tokens), 0) AS tokens,
                  coalesce(sum(cost_micros), 0) / 1e6 AS dollars FROM pipeline.usage_view WHERE book_id = %s""",
        book.id,
    )
    figures = {
        "Pages delivered": f"{len(pages):,} of {status['pages']['total']:,}",
        "Charged": f"${status['charged']}",
        "Cost of the engines": f"${used.dollars:.6f}",
        "Calls, tokens": f"{used.calls:,}, {used.tokens:,}",
        "Time, with the import": f"{seconds:.1f} s",
        "Names steady": names_kept(book, list(paragraphs.values()), target),
        "Doubts that its check left": str(len(report["doubts"])) if "check" in report["steps"] else "no check",
    }
    if checker:
        doubts = sum(len(checker.check(it["source"], it["translation"], source, target)) for it in pages)
        figures["Doubts by the CPU check"] = str(doubts)
    if references and pages:
        figures["chrF"] = f"{corpus_chrf(quality.sentences_of(book), [references]).score:.1f}"
    return Run(tier, figures, paragraphs)


def blind_page(runs, most, language, chance):
    """A sample of the paragraphs that differ, in reading order. Which run is on the left is drawn for each."""
    first, second = (it.paragraphs for it in runs)
    differing = [key for key in first if key in second and first[key] != second[key]]
    rows = [
        (first[key].source, chance.sample([(side, it.paragraphs[key].translation) for side, it in enumerate(runs)], 2))
        for key in sorted(chance.sample(differing, min(most, len(differing))))
    ]
    template = jinja2.Template((HERE / "compare.html").read_text("utf-8"), autoescape=True)
    return template.render(rows=rows, differing=len(differing), names=[it.name for it in runs], language=language)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", nargs="?", type=Path)
    parser.add_argument("--between", nargs=2, default=["standard", "publish"], metavar="NAME", help="tiers or engines")
    parser.add_argument("--from", dest="source", default="en", help="the book's language")
    parser.add_argument("--to", dest="target", default="de", help="the language to translate it into")
    parser.add_argument("--check", action="store_true", help="also have the CPU check of meaning judge both")
    parser.add_argument("--sample", type=int, default=40, help="how many paragraphs to judge")
    parser.add_argument("--output", type=Path, default=Path("out/compare.html"), help="the blind page")
    given = parser.parse_args()
    path = given.book or HERE.parent / "samples/the-last-ferry.epub"
    if not path.is_file() or given.sample < 1 or len(set(given.between)) < 2:
        parser.error("Name a file that exists, two different tiers or engines, and a sample of at least 1.")
    book = path.read_bytes(), path.name, given.source, given.target, None
    if test_set := quality.read_test_set(path):
        *pair, rows = test_set
        sentences, references = zip(*rows, strict=True)
        book = quality.as_book(sentences), f"{path.stem}.html", *pair, references
    checker = None
    if given.check:
        from octavo_worker.meaning.model import MeaningModel, MeaningSettings

        checker = MeaningModel(MeaningSettings.load())
    given.output.parent.mkdir(parents=True, exist_ok=True)
    try:
        with settings_for(given.between, not given.book) as settings, quality.customer_of(settings) as customer:
            runs = [run(customer, name, *book, checker) for name in given.between]
    except BadSetting as problem:
        parser.error(str(problem))
    print(f"\n{'':<28}" + "".join(f"{it.name:>20}" for it in runs))
    for label in runs[0].figures | runs[1].figures:
        print(f"{label:<28}" + "".join(f"{it.figures.get(label, '-'):>20}" for it in runs))
    given.output.write_text(blind_page(runs, given.sample, book[3], random.Random()), "utf-8")
    print(f"\nJudge them blind: {given.output}" + "\nThese are a stand-in's figures." * (not given.book))


if __name__ == "__main__":
    main()
