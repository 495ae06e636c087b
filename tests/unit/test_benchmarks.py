import random

import lxml.html

from bench.compare import Run, blind_page
from bench.quality import read_test_set
from octavo_translation.steadiness import Paragraph


def test_only_a_table_under_two_languages_is_a_test_set(tmp_path):
    files = {
        "set": "doc\ten\tde\n1\tYes.\tJa.\n",
        "list": "file\twhy\tword_count\na\tb\t3\n",
        "one": "en\n",
        "none": "",
    }
    for name, text in files.items():
        (tmp_path / f"{name}.tsv").write_text(text)
    assert list(filter(None, map(read_test_set, tmp_path.iterdir()))) == [("en", "de", [["Yes.", "Ja."]])]


def test_the_blind_page_mixes_the_sides_and_counts_each_vote_for_its_own():
    def run(name):
        return Run(name, {}, {(n, 0): Paragraph(n, "Source", f"<b>{name}" if n else "Same") for n in range(21)})

    page = lxml.html.fromstring(blind_page([run("one"), run("two")], 40, "de", random.Random(1)))
    assert len(page.xpath("//fieldset")) == 20 and set(page.xpath("//label[1]/input/@value")) == {"0", "1"}
    votes = {(it.xpath("input/@value")[0], it.text_content()) for it in page.xpath("//label[span]")}
    assert votes == {("0", "<b>one"), ("1", "<b>two")}
