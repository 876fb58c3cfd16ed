from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.errors import HarError
from har_nodes.recordings.spans import MAX_FILE_BYTES, Span, read_spans

TITLES = "start,end,label\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "labels.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_spans(tmp_path / "labels.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        TITLES + "0,2.5,drinking_wine\n75,1250.5,café",
        "\ufeffsep=;\r\nKitchen;;\r\n;;\r\nStart (s);End time;Label\r\n"
        "0;2,5;Drinking Wine\r\n75;1.250,5;CAFÉ\r\n",
        "Activity\tNote\tFrom\tTo\ncafé\ta, b\t1:15\t0:20:50.5\ndrinking-wine\t\t0:00\t0:02.5\n",
        '# by hand\n0, 2.5 s, "drinking wine"\n\n75, "1,250.5", café\n',
        "start_s,end_s,label,,\r0,2.5,drinking wine,,\rstart_s,end_s,label,,\r75,1 250.5,café\r",
    ],
    ids=["clean", "German Excel", "tabs and clock times", "no titles", "two exports joined"],
)
def test_file_as_people_save_it_gives_the_same_spans(read, text):
    assert read(text) == [Span(0, 2.5, "drinking_wine"), Span(75, 1250.5, "café")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TITLES + "#REF!,2,eating", "line 2: '#REF!' is not a time"),
        ("0,1,eating\n#VALUE!,2,eating", "line 2: '#VALUE!' is not a time"),
        ("label,start,end\n#VALUE!,0,2", "line 2: the label #VALUE! is a spreadsheet's error"),
        (TITLES + "\n-1,2,eating", "line 3: '-1' is not a time"),
        (TITLES + "0,1:75,eating", "'1:75' is not a time"),
        (TITLES + '0,"1,250",eating', r"1,250 is ambiguous; write 1250 or 1\.250"),
        ("start;end;label\n0,5;1.250;eating", r"1\.250 is ambiguous; write 1250 or 1,250"),
        (TITLES + "0,5,7,5,eating", "more cells than columns"),
        (TITLES + "3,3,eating", "the end, 3, is not after the start, 3"),
        (TITLES + "0,3", "the label is empty"),
        (TITLES + "0,3,\x1b[1meating", "control character"),
        (TITLES, "no rows"),
        ("start (ms),end (ms),label\n0,3000,eating", "needs a row of titles"),
        (b"PK\x03\x04\x81\x8d\xff", "CSV UTF-8"),
        (TITLES + '0,1,a\n1,2,"eating\n3,4,drinking\n5,6,reading\n', "line 3: a quote .* is not closed"),
        (TITLES + '0,2,"eating\n3,4,drinking"\n5,6,reading', "line 2: a quote"),
        ('label,start,end\n"eating,0,2\n"drinking",3,4', "line 2: a quote"),
        ('start;end;label;note\n0;2;eating;"fast\n3;4;drinking;', "line 2: a quote"),
        (TITLES + '0,1,a\n# see,"notes\n3,4,drinking', "line 3: a quote"),
        (b" " * (MAX_FILE_BYTES + 1), "larger than the limit"),
    ],
    ids=range(20),
)
def test_what_cannot_be_read_surely_names_the_cause(read, content, cause):
    with pytest.raises(HarError, match=rf"labels\.csv.*{cause}"):
        read(content)


def test_moments_are_allowed_on_request(read):
    assert read(TITLES + "3,3,a\n4,,b", moments=True) == [Span(3, 3, "a"), Span(4, 4, "b")]


@given(st.lists(st.lists(st.text('0123456789.,:;"e -\0', max_size=5), min_size=2, max_size=2), max_size=2))
def test_any_cells_give_forward_spans_or_a_clear_error(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(TITLES + "".join(f"{start},{end},eating\n" for start, end in rows))
    with suppress(HarError):
        assert all(0 <= span.start_s < span.end_s < float("inf") for span in read_spans(path))


def test_cell_may_have_several_lines(read):
    text = 'start,end,label,note\n0,2,"drinking\nwine","red, dry\n2 glasses, or so"'
    assert read(text) == [Span(0, 2, "drinking_wine")]


@given(st.text("abcéèàüößñçøœ€’", min_size=1, max_size=12), st.sampled_from(["utf-8", "cp1252", "utf-16"]))
def test_each_of_excels_encodings_gives_the_same_label(tmp_path_factory, word, encoding):
    path = tmp_path_factory.getbasetemp() / "encoded.csv"
    path.write_text(f"{TITLES}0,3,x{' '.join(word)}x{word}", "utf-8")
    expected = read_spans(path)
    assert expected[0].label.endswith(word.casefold())
    path.write_text(f"{TITLES}0,3,x{' '.join(word)}x{word}", encoding)
    assert read_spans(path) == expected
