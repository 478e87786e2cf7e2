"""Rules as an editor is told of them."""

from numerant.pages.rule_guide import column_schema, faults_in
from numerant.tasks.number.rules import Rules


def test_every_rule_is_offered_and_only_for_the_kinds_that_take_it():
    offered = {key: each["x-kinds"] for key, each in column_schema()["properties"].items() if "x-kinds" in each}

    assert offered.keys() == Rules.model_fields.keys()
    assert (offered["max"], offered["choices"]) == (["number"], ["number", "text"])


def test_faults_name_the_column_and_the_rule_as_the_editor_does():
    columns = [{"name": "tag", "length": 0}, {"name": "height", "min": 9, "max": 5}, {"name": "fine"}]

    assert faults_in({"columns": columns}) == [
        "“tag”, Exact digits: it should be greater than or equal to 1.",
        "“height”: “Lowest”, 9, is above “Highest”, 5.",
    ]
    assert faults_in({"columns": columns[2:]}) == []
