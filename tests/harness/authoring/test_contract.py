from pathlib import Path

import pytest

import sentiboard
from sentiboard.authoring.rules import DATASET_RULES, RULES
from sentiboard.testing import assert_conforms

BREACHES = Path(__file__).parents[2] / "breaches.py"
BROKEN = {
    "names": "valid-classes",
    "scores": "valid-probabilities",
    "unseeded": "repeatable",
    "normalising": "batch-independent",
    "spoiling": "inputs-unchanged",
    "hoarding": "fit-afresh",
    "dividing": "odd-text",
    "misaligned": "learns",
    "centring": "batch-independent",
    "drifting": "repeatable",
    "leaking": "valid-dataset",
}


def test_every_rule_has_a_component_that_breaks_it():
    assert set(BROKEN.values()) == {*RULES, *DATASET_RULES}


@pytest.mark.parametrize(("name", "rule"), BROKEN.items())
def test_a_faulty_component_breaks_its_rule_and_no_other(name, rule):
    assert sentiboard.check(name, plugins=BREACHES).broken == [rule]


def test_the_command_and_the_helper_say_how_to_mend_a_breach(cli):
    assert "It keeps every rule" in cli("check", "sound", "--plugin", BREACHES).stdout
    assert (
        RULES["fit-afresh"].fix in cli("check", "hoarding", "--plugin", BREACHES, status=1).stdout
    )
    with pytest.raises(AssertionError, match="inputs-unchanged: fit changed its arguments"):
        assert_conforms("spoiling", plugins=BREACHES)
    assert_conforms("spoiling", plugins=BREACHES, skip="inputs-unchanged")
