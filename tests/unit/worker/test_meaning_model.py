"""With the real model, which is downloaded on first use."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from click.testing import CliRunner

from octavo.commands import run
from octavo_worker import prepare
from octavo_worker.meaning.model import MeaningModel
from octavo_worker.meaning.settings import MeaningSettings

FERRY = "The ferry left the harbour shortly before dawn. ", "Die Fähre verließ den Hafen kurz vor Tagesanbruch. "
LETTER = (
    "Marta found her brother’s letter in the coat pocket. ",
    "Marta fand den Brief ihres Bruders in der Manteltasche. ",
)
CAPTAIN = (
    "The captain was cold, and he asked for <m1>hot</m1> tea. ",
    "Dem Kapitän war kalt. Er bat um <m1>heißen</m1> Tee. ",
)
BAKER = "The baker had sold all his bread by noon. ", "Bis zum Mittag hatte der Bäcker sein ganzes Brot verkauft. "
GARDEN = "Apple trees were in blossom behind the old school. ", "Hinter der alten Schule blühten die Apfelbäume. "


def test_omitted_invented_and_misplaced_text_is_found():
    page = [
        ("Pull the Other One", "Wer’s glaubt"),
        (FERRY[0] + LETTER[0] + CAPTAIN[0], FERRY[1] + LETTER[1] + CAPTAIN[1]),
        (FERRY[0] + LETTER[0] + CAPTAIN[0], FERRY[1] + CAPTAIN[1]),
        (FERRY[0] + LETTER[0], FERRY[1] + LETTER[1] + BAKER[1]),
        (BAKER[0] + GARDEN[0], FERRY[1] + LETTER[1]),
        (BAKER[0] + GARDEN[0], "パン屋は昼までにパンを全部売ってしまった。古い学校の裏ではリンゴの木が花盛りだった。"),
        ("<m1/>", "<m1/>"),
    ]
    source, draft = map(list, zip(*page, strict=True))
    model = MeaningModel(MeaningSettings())
    with ThreadPoolExecutor(3) as threads:
        doubts, again, unknown = threads.map(lambda to: model.check(source, draft, "en-GB", to), ["de", "de-CH", "cy"])

    assert [(doubt.segment, doubt.kind) for doubt in doubts] == [(3, "omission"), (4, "addition"), (5, "meaning")]
    assert ["“Marta found" in doubts[0].note, "“Bis zum" in doubts[1].note, "“The ferry" in doubts[2].note] == [
        True
    ] * 3
    assert again == doubts
    assert unknown == []


def test_the_workers_image_fetches_this_model_and_a_stack_that_never_checks_does_not(monkeypatch):
    fetched = []
    monkeypatch.setattr(prepare, "model_folder", lambda model, *_: fetched.append(model))
    CliRunner().invoke(run.prepare, catch_exceptions=False)
    assert len(fetched) == 1

    recipe = (Path(__file__).parents[3] / "deploy/worker.Dockerfile").read_text()
    CliRunner().invoke(run.prepare, recipe.partition("octavo prepare")[2].partition("&&")[0], catch_exceptions=False)
    assert fetched[1:] == [fetched[0], MeaningSettings().meaning_model]
