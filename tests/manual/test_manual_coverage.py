"""The manual names everything that the product offers."""

import inspect
import re

import pytest
from pages import ROOT

import bayeslang
from bayeslang import render
from bayeslang.cli.options import parser

REFERENCE = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
EMBEDDING = (ROOT / "docs/embedding.md").read_text(encoding="utf-8")


def unnamed(words, page):
    quoted = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    return set(words) - quoted


@pytest.mark.parametrize("kind", ["statements", "functions", "families"])
def test_the_reference_has_the_tables_of_help(kind):
    assert render.reference(kind) in REFERENCE


def test_the_reference_has_every_option():
    options = re.findall(r"(?<![\w-])(?:--[a-z]+|-[a-gi-z]\b)", parser().format_help())
    assert "--json" in options
    assert not unnamed(options, REFERENCE)


def test_the_reference_has_every_field_of_json():
    [region] = bayeslang.run("prior p ~ beta(1, 1); credible")
    assert not unnamed(region.to_dict(), REFERENCE)


def test_the_embedding_page_has_every_public_name_argument_and_limit():
    arguments = inspect.signature(bayeslang.Session).parameters
    assert not unnamed([*bayeslang.__all__, *arguments, *bayeslang.Limits._fields], EMBEDDING)
