"""Moves and remotes that leave little to go by."""

import pytest

from claude_signals.base.projects import address_of
from support.lessons import WORKING, hint, learned, stumbles


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://git.example.com/@team/shop", "git.example.com/@team/shop"),
        ("https://me:secret@git.example.com/@team/shop", "git.example.com/@team/shop"),
        ("hg::https://me:secret@example.com/team/shop", "example.com/team/shop"),
        ("persistent-https://me:secret@example.com/team/shop", "example.com/team/shop"),
        ("https://example.com/team/shop;token=secret", "example.com/team/shop"),
        ("me:sec/ret@example.com:team/shop", "example.com/team/shop"),
        ("codecommit::us-east-1://secret@shop", ""),
        ("ext::connect --password secret", ""),
    ],
)
def test_an_unusual_remote_keeps_its_host_and_no_credential(url, address):
    assert address_of(url) == address


def frequencies(home):
    return {one["id"]: one["frequency"] for one in home.json("patterns")}


def test_a_move_that_leaves_a_link_behind(home):
    old = home.repository()
    lesson = learned(home)
    home.project = old.rename(home.path / "moved")
    old.symlink_to(home.project)

    assert WORKING in hint(home)
    stumbles(home, 1)
    assert frequencies(home) == {lesson["pattern"]: 3}
