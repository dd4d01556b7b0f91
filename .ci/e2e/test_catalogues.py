"""The manual's clothes shop and site for flats give what it shows."""

import re
import shlex

import pytest

from installation import ROOT

PAGE = (ROOT / "docs/catalogues.md").read_text()
WALKS = re.findall(r"```csv\n(.*?)```\s+```console\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("walk", [0, 1], ids=["clothes", "flats"])
def test_a_file_leads_to_the_answer_in_the_manual(site, walk):
    table, session = WALKS[walk]
    importing, searching, *shown = session.splitlines()
    importing, searching = (shlex.split(line)[2:] for line in (importing, searching))
    (site.folder / importing[2]).write_text(table)
    site.cli(*importing)
    assert site.cli(*searching).split() == " ".join(shown).split()
