import pytest

from wilkins.errors import InputError
from wilkins.qa.cases import Case, read_cases


def test_only_the_question_is_read_unless_grading(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_bytes(
        '{"question": "保修多久？"}\r\n\r\n{"question": "", "points": 3}'.encode("utf-16")
    )
    assert read_cases(path) == [Case("1", "保修多久？"), Case("3", "")]
    with pytest.raises(InputError, match='line 3: "points" must be'):
        read_cases(path, graded=True)


def test_a_graded_case_has_every_field(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_text(
        '{"id": "c", "question": "q", "kind": "single", "points": [["a", "b"]], "citations": ["D"]}'
    )
    assert read_cases(path, graded=True) == [Case("c", "q", "single", (("a", "b"),), ("D",))]


@pytest.mark.parametrize(
    "line", ["Why?", '"Why?"', '{"question": 1}', f'{{"question": "{"x" * 100_001}"}}'], ids=len
)
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "cases.jsonl").write_text(f'{{"question": "q"}}\n{line}')
    with pytest.raises(InputError, match=r"cases.jsonl, line 2: "):
        read_cases(tmp_path / "cases.jsonl")
