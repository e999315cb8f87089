import json


def test_the_demo_recovers_answers_and_refuses(wilkins):
    run = wilkins("demo", "--json")
    assert (run.status, run.err) == (0, "")
    shown = json.loads(run.out)
    assert sum(turn["wrong"] for turn in shown["key"]["round"]) == 1
    assert shown["key"]["result"] == "Found: platypus"
    assert [answer["citations"] for answer in shown["qa"]] == [["D02"], [], ["D06"]]
    assert "35%" in shown["qa"][0]["evidence"][0]["quote"]


def test_copying_the_samples_never_replaces_an_edit(wilkins, tmp_path):
    assert wilkins("demo", "--copy", tmp_path).status == 0
    assert len(list(tmp_path.glob("manuals/*.md"))) == 24
    assert wilkins("demo", "--copy", tmp_path).status == 0

    (tmp_path / "animals.csv").write_text("mine")
    run = wilkins("demo", "--copy", tmp_path)
    assert run.status == 2
    assert "animals.csv exists" in run.err
    assert (tmp_path / "animals.csv").read_text() == "mine"
