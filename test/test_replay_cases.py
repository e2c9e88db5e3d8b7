import contextlib
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vl3d_ros import Box, InputError, Viewer
from vl3d_ros.replay.cases import Case, read_cases, write_cases

EXPECTED = [
    Case("ground", "the chair, by the café", 1.5, (Box.of((1, -2.5, 0.4), (0.5, 0.6, 0.8)),)),
    Case("ask", "Is there a bed?", 90, answers=("no",)),
    Case("ground", "the piano", absent=True),
    Case("ask", "How many chairs?", answers=("3", "a few")),
    Case("ground", "the door"),
]
FILES = {
    "plain.yaml": """
        - {kind: ground, text: "the chair, by the café", time: 1.5, box: {center: [1, -2.5, .4], size: [.5, .6, .8]}}
        - {kind: ask, text: "Is there a bed?", time: 1:30, answer: no}
        - {kind: ground, text: the piano, absent: yes}
        - {kind: ask, text: "How many chairs?", answer: [3, a few]}
        - the door
    """,
    "wrapped.YML": """
        # Typed by hand.
        Cases:
          - Text: the chair, by the café
            Time: 1.5 s
            Expected box: 1 -2.5 0.4 0.5 0.6 0.8
          - {question: "Is there a bed?", time: 90, answer: No, note: seen on Monday}
          - {text: the piano, absent: true, box: null}
          - {text: "How many chairs?", answer: 3 | a few, time: end}
          - {text: the door}
    """,
    "plain.jsonl": """
        {"kind": "ground", "text": "the chair, by the café", "time": 1.5, "box": [1, -2.5, 0.4, 0.5, 0.6, 0.8, 0]}

        {"kind": "ask", "text": "Is there a bed?", "time": "90", "answer": false},
        {"kind": "ground", "text": "the piano",
         "absent": true}
        {"kind": "ask", "text": "How many chairs?", "answer": [3, "a few"]}
        {"kind": "ground", "text": "the door", "absent": false}
    """,
    "plain.csv": """kind,text,time,box,answer,absent
ground,"the chair, by the café",1.5,"1, -2.5, 0.4, 0.5, 0.6, 0.8",,
ask,Is there a bed?,90,,no,
ground,the piano,,,,true
ask,How many chairs?,,,3|a few,
ground,the door
""",
    "spreadsheet.CSV": """\ufeffKitchen tests;;;\r
\r
Kind ; Text ;Time (s);X;Y;Z;Size X;Size Y;Size Z;Expected answer;Absent;\r
Ground;the chair, by the café;1,5;1;-2,5;0,4;0,5;0,6;0,8;;FALSE;\r
ASK;Is there a bed?;00:01:30;;;;;;;no;;\r
;;;;;;;;;;;\r
;the piano;;;;;;;;;TRUE;\r
ask;How many chairs?;;;;;;;;3,0|a few;;\r
ground; the  door ;;;;;;;;;;\r
""",
}


def read(folder, name, text):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return read_cases(folder / name)


@pytest.mark.parametrize("name", FILES)
def test_every_form_reads_like_a_clean_file(tmp_path, name):
    cases, notes = read(tmp_path, name, FILES[name])
    assert [replace(case, line=None, answers=tuple(map(str.lower, case.answers))) for case in cases] == EXPECTED
    assert notes == []


def test_written_cases_read_back(tmp_path):
    cases = [*EXPECTED, Case("ground", "my left", boxes=EXPECTED[0].boxes * 2, viewer=Viewer.at(1, 2, 0), group="a")]
    write_cases(tmp_path / "a.jsonl", cases)
    assert [replace(case, line=None) for case in read_cases(tmp_path / "a.jsonl")[0]] == cases


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", "- the bed\n- text: a\n  anwser: b", "line 2: 'anwser' is not a key; did you mean answer"),
        ("a.yaml", "- the bed\n- {text: a, answer: b, answer: c}", "line 2: answer is given twice"),
        ("a.yaml", "- the bed\n- text: [a\n", "line 3 is not valid YAML"),
        ("a.yaml", "- {text: a, box: [1, 2, 3]}", "line 1: box .* needs 6 or 7 numbers"),
        ("a.yaml", "- {text: a, box: [1, 2, 3, 1, 0, 1]}", "above zero"),
        ("a.yaml", "- {text: a, box: [1, 2, 3, 1, 1, 1, 90]}", "radians"),
        ("a.yaml", "- {text: a, box: [1, 2, 3, 1, 1, 1], absent: true}", "either a box, a point or absent"),
        ("a.yaml", "- &a [*a]", "nested"),
        ("a.yaml", "# nothing", "no cases"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": }', "line 3 is not valid JSON"),
        ("a.jsonl", '{"text": "a", "time": 1700000000}', "seconds into the bag"),
        ("a.jsonl", '{"text": "a", "time": NaN}', "time must be a number"),
        ("a.jsonl", '{"text": "a", "kind": "find"}', "ground, ask or follow"),
        ("a.jsonl", '{"text": "' + "a" * 1001 + '"}', "1,000"),
        ("a.csv", "title\ntext,time\n\na,soon", "line 4: time must be a number"),
        ("a.csv", "text;time\na;1,500", "line 2: the time 1,500 is ambiguous"),
        ("a.csv", "text,answer\nred, or blue?,red", "line 2 has more cells"),
        ("a.csv", 'text,answer\n"a,b\nc,d\ne,f\n', "line 2 has a stray or unclosed quote"),
        ("a.csv", "text,x,y\na,1,2", "line 2: the box lacks z"),
        ("a.csv", "text\ncafé".encode("cp1252"), "line 2 is not UTF-8"),
        ("a.xlsx", "", "must end in"),
    ],
)
def test_an_error_names_the_line(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


def test_other_columns_are_ignored_with_a_note(tmp_path):
    assert "Author" in read(tmp_path, "a.csv", "text,Author\nthe bed,Kim")[1][0]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(list(FILES)), st.integers(0, 400), st.integers(0, 9), st.text('{}[]",;:|-&*\n\0 1e', max_size=3))
def test_any_slip_of_the_hand_reads_or_is_refused(tmp_path_factory, name, place, removed, typed):
    text = FILES[name][:place] + typed + FILES[name][place + removed :]
    with contextlib.suppress(InputError):
        assert all(case.text for case in read(tmp_path_factory.getbasetemp(), name, text)[0])
