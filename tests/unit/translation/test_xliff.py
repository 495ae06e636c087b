import pytest

from octavo_translation import xliff

SOURCE = ["<m1>Tom <m2>&amp;</m2> Ann</m1><m3/> &lt;left&gt;.", "Two  spaces."]
TARGET = ["<m3/><m1>Tom <m2>&amp;</m2> Ann</m1> &lt;gingen&gt;.", "Zwei  Lücken."]
FILE = xliff.export(
    book_id="b1", source_language="en", target_language="de", pages=[(1, SOURCE, TARGET), (2, ["Open."], None)]
)


EDITED = FILE.replace(b"gingen", b"liefen").replace(b"Zwei", b"Drei")


def edited(unit):
    return FILE.replace(b'<segment state="initial"><source>Open.</source></segment>', unit.encode())


def test_only_what_the_editor_changed_is_read_back():
    assert xliff.read(FILE, book_id="b1") == {}
    assert xliff.read(FILE.replace(b"Zwei", b"Drei"), book_id="b1") == {1: {1: "Drei  Lücken."}}


def test_tags_and_signs_survive_the_round_trip():
    assert xliff.read(EDITED, book_id="b1")[1][0] == TARGET[0].replace("gingen", "liefen")
    assert b'<pc id="1">Tom <pc id="2">&amp;</pc> Ann</pc><ph id="3"/>' in FILE


def test_a_file_saved_in_another_encoding_reads_the_same():
    saved = EDITED.decode().replace("UTF-8", "UTF-16").replace("\n", "\r\n").encode("utf-16")
    assert xliff.read(saved, book_id="b1") == xliff.read(EDITED, book_id="b1")


def test_a_unit_that_a_tool_has_split_and_annotated_is_joined():
    unit = (
        '<notes><note>Check.</note></notes><segment><source/><target order="3">B<ec startRef="1"/>.</target></segment>'
        "<ignorable><source> </source></ignorable>"
        '<segment><source/><target order="1"><sc id="1"/><mrk id="k" type="term">A</mrk><!-- hm -->.</target></segment>'
    )
    assert xliff.read(edited(unit), book_id="b1")[2] == {0: "<m1>A. B</m1>."}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not well-formed"),
        (FILE[:-30], "not well-formed"),
        (FILE.replace(b'"b1"', b'"b2"'), "another book"),
        (FILE.replace(b"document:2.0", b"document:1.2"), "not XLIFF 2"),
        (FILE.replace(b"p2-s0", b"intro"), "an ID that"),
        (EDITED.replace(b"p1-s1", b"p1-s0"), "there twice"),
        (FILE.replace(b"<xliff", b'<!DOCTYPE x [<!ENTITY e "text">]><xliff', 1), "DOCTYPE"),
        (edited("<segment><source/><target>A.</target></segment><segment><source/></segment>"), "partly translated"),
        (edited('<segment><source/><target><ph id="x"/></target></segment>'), "inline code"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(xliff.BadXliff, match=cause):
        xliff.read(data, book_id="b1")
