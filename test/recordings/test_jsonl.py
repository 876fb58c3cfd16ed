import gzip
import json
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_records import HEADER, OBSERVATIONS, RECORDS, plain

from har_nodes.errors import HarError
from har_nodes.recordings.jsonl import MAX_LINE_LENGTH, read_jsonl, to_line, write_jsonl
from har_nodes.recordings.sources import read_source
from har_nodes.records import Action, Activity, Frame, Header, Skeleton, Skeletons

COUNTER = '{"topic": "/har/counter", "stamp": 1.5, "objects": [{"name": "cup", "action": "ADD"}]}\n'


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_every_record_comes_back_exactly_and_frames_are_not_stored(tmp_path, name):
    write_jsonl(tmp_path / name, [Frame(HEADER, np.zeros((2, 2, 3), np.uint8)), *RECORDS])
    assert list(map(plain, read_jsonl(tmp_path / name))) == list(map(plain, RECORDS))
    assert list(map(plain, read_source(tmp_path / name))) == list(map(plain, OBSERVATIONS))
    write_jsonl(tmp_path / f"again_{name}", RECORDS)
    assert (tmp_path / f"again_{name}").read_bytes() == (tmp_path / name).read_bytes()


def test_lines_are_strict_short_json_with_names_for_constants(capsys):
    activity = Activity(
        Header(12_300_000_000, "eye"), confidence=0.9, probabilities=np.float32([0.1, np.inf])
    )
    write_jsonl("-", [activity, activity])
    output = capsys.readouterr().out
    first, second = (json.loads(line, parse_constant=pytest.fail) for line in output.splitlines())
    assert output.startswith('{"topic": "/activity", "stamp": 12.3, "header": {"frame_id": "eye"}, ')
    assert (first["state"], first["confidence"], first["probabilities"]) == ("NO_INPUT", 0.9, [0.1, None])
    assert first == second | {"format_version": 1}


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False)), st.integers(0, 2 * 10**18))
def test_any_float32_and_any_stamp_come_back_exactly(tmp_path_factory, values, stamp_ns):
    path = tmp_path_factory.getbasetemp() / "numbers.jsonl"
    path.write_text(
        to_line(Skeletons(Header(stamp_ns), skeletons=(Skeleton(1, appearance=np.float32(values)),)))
    )
    (record,) = read_jsonl(path)
    assert (record.header.stamp_ns, record.skeletons[0].appearance.tolist()) == (stamp_ns, values)


@pytest.mark.parametrize(
    "text",
    [
        COUNTER,
        "\ufeff" + COUNTER.replace("\n", "\r\n\r\n"),
        COUNTER.replace("/har", "har").replace("ADD", "add").replace("cup", "Cup").strip(),
        COUNTER.replace("/har", "/robot1/har").replace('"ADD"', '2, "x_mm": NaN').replace("1.5", "15e-1"),
        '{"topic": "/odom"}\n{"topic": "/activity", "future": 1}\n' + COUNTER,
    ],
)
def test_typed_line_takes_defaults(tmp_path, text):
    (tmp_path / "in.jsonl").write_bytes(text.encode())
    (counter,) = read_source(tmp_path / "in.jsonl")
    (cup,) = counter.objects
    assert (counter.header, counter.suspended) == (Header(1_500_000_000), False)
    assert (cup.name, cup.action, np.isnan(cup.x_mm)) == ("cup", Action.ADD, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (COUNTER[:-9] + "\n" + COUNTER, "not one whole JSON object"),
        ("[" * 5000, "not one whole JSON object"),
        ("[1]", 'with a "topic"'),
        (COUNTER.replace("1.5", '"1.5"'), '"stamp" must be a number'),
        (COUNTER.replace("1.5", "1700000000000"), '"stamp" must be a number of seconds'),
        (COUNTER.replace("name", "nmae"), "objects: unknown field 'nmae'"),
        (COUNTER.replace("{", '{"format_version": 2, ', 1), "format 2 needs a newer har_nodes"),
        (COUNTER.replace("{", '{"format_version": "1", ', 1), "is not a whole number"),
        (COUNTER.replace("/har", "/other/har"), "two robots"),
        (COUNTER.replace("counter", "Countr"), "unknown topic '/har/Countr'; did you mean /har/counter"),
        (COUNTER.replace("har/counter", "skeletons"), "did you mean /har/skeletons"),
        (" " * MAX_LINE_LENGTH, "longer than the limit"),
    ],
    ids=range(12),
)
def test_bad_line_is_named(tmp_path, line, cause):
    (tmp_path / "in.jsonl").write_text(COUNTER + line)
    with pytest.raises(HarError, match=rf"in\.jsonl, line 2: .*{cause}"):
        list(read_source(tmp_path / "in.jsonl"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.jsonl", b"", "no line has the topic /har/skeletons"),
        ("in.jsonl", b'{"topic": "/odom"}\n{"topic": "/activity"}', "no line .* it holds /activity, /odom$"),
        ("in.jsonl", COUNTER[:-9].encode(), "cut off"),
        ("in.jsonl", COUNTER.encode("utf-16"), "not UTF-8"),
        ("in.jsonl.gz", COUNTER.encode(), "not a gzip file"),
    ],
)
def test_bad_file_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(HarError, match=f"{name}: {cause}"):
        list(read_source(tmp_path / name))


def test_failure_while_writing_leaves_the_old_file(tmp_path):
    def failing():
        yield RECORDS[0]
        raise HarError("the source broke")

    (tmp_path / "out.jsonl").write_text(COUNTER)
    with pytest.raises(HarError, match="broke"):
        write_jsonl(tmp_path / "out.jsonl", failing())
    assert [path.read_text() for path in tmp_path.iterdir()] == [COUNTER]


def test_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_jsonl(tmp_path / "pipe", RECORDS[-1:])
        assert json.loads(reader.read())["topic"] == "/activity/label"


@pytest.mark.parametrize("zeros", [b"", bytes(99)], ids=["short", "filled with zeros"])
def test_recording_cut_anywhere_in_its_last_line_is_read_up_to_there(tmp_path, caplog, zeros):
    last = (
        COUNTER.replace("cup", "café")
        .replace("1.5", "-1.5e1")
        .replace("]}", '], "suspended": false}')
        .encode()
    )
    for length in range(1, len(last) - 1):
        (tmp_path / "cut.jsonl").write_bytes(COUNTER.encode() * 2 + last[:length] + zeros)
        if zeros and last[length - 1] == 0xC3:
            continue  # Half a character and then more is not UTF-8.
        caplog.clear()
        assert len(list(read_source(tmp_path / "cut.jsonl"))) == 2
        assert "cut.jsonl: the end is cut off" in caplog.text


def test_cut_off_gzip_is_read_up_to_there_unless_it_must_be_whole(tmp_path, caplog):
    lines = "".join(COUNTER.replace("1.5", str(stamp_s)) for stamp_s in range(100))
    (tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(lines.encode())[:-30])
    assert 80 < len(list(read_source(tmp_path / "cut.jsonl.gz"))) < 100
    assert "the end is cut off" in caplog.text
    with pytest.raises(HarError, match="cut off"):
        list(read_jsonl(tmp_path / "cut.jsonl.gz", whole=True))
