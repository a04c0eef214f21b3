import os

import lark
import pytest

from bayeslang.syntax import grammar


@pytest.fixture
def was_built(monkeypatch):
    """Tells whether loading the tables from a folder had to build them."""
    builds, whole = [], grammar.tables()
    monkeypatch.setattr(grammar, "_built", lambda text: builds.append(text) or whole)

    def load(folder):
        builds.clear()
        assert grammar.load_tables(folder) == whole
        return bool(builds)

    return load


def test_the_grammar_has_no_conflicts(caplog):
    with caplog.at_level("DEBUG", logger="lark"):
        lark.Lark(grammar.grammar_text(), start="script", parser="lalr", lexer="basic", debug=True)
    assert "conflict" not in caplog.text


def test_tables_are_kept_and_a_damaged_file_is_replaced(tmp_path, was_built):
    assert was_built(tmp_path)
    assert not was_built(tmp_path)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes().replace(b"shortest", b"shortext"))  # It could still be read.
    assert was_built(tmp_path)
    assert not was_built(tmp_path)


def test_a_changed_grammar_is_built_afresh(tmp_path, monkeypatch):
    grammar.load_tables(tmp_path)
    changed = grammar.grammar_text().replace('"undo"i', '"redo"i')
    monkeypatch.setattr(grammar, "grammar_text", lambda: changed)
    assert "REDO" in grammar.load_tables(tmp_path).words


def test_a_folder_that_cannot_be_made_is_harmless(tmp_path, was_built):
    (tmp_path / "file").touch()
    assert was_built(tmp_path / "file" / "cache")


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="needs file owners")
def test_another_users_file_is_not_loaded(tmp_path, monkeypatch, was_built):
    grammar.load_tables(tmp_path)
    other = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: other)
    assert was_built(tmp_path)
