"""Runs the examples in the manual's pages. test_manual_pages.py states the convention.

    python tests/manual/pages.py [PAGE …]

rewrites the outputs and the reference's tables, by default in every page. Read the diff afterwards.
"""

import ast
import doctest
import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
import traceback
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

from bayeslang import render
from bayeslang.cli.options import read
from bayeslang.cli.runner import Runner

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

FENCE = re.compile(r"^(?P<indent> *)```(?P<info>.*)\n(?P<body>(?:.*\n)*?)(?P=indent)```$", re.MULTILINE)
TABLE = re.compile(r"(<!-- reference: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
PROMPT = "bayes> "
NOT_RUN = {"sh", "text", "mermaid", "toml", "lua", "scheme", "json", "diff", "py"}


class Reader:
    """Someone who types in a page's examples, from the top."""

    def __init__(self):
        self.runner = Runner(read([]), {})
        self.variables = {}

    def script(self, text):
        with captured() as output:
            self.runner.run(text)
        return output.getvalue()

    def python(self, code):
        with captured() as output:
            exec(code, self.variables)
        return output.getvalue()

    def transcript(self, body):
        return "".join(f"{PROMPT}{entry}\n{self._entry(entry)}" for entry in after(PROMPT, body))

    def _entry(self, entry):
        output = self.script(entry)
        updates = entry.split(";")[-1].split()[0] in ("prior", "observe") and not output.startswith("error")
        return output + "".join(f"{belief}\n" for belief in self.runner.session.beliefs() if updates)

    def console(self, body):
        return "".join(f"$ {command}\n{shell(command)}" for command in after("$ ", body))

    def pycon(self, body):
        shown = ""
        for example in doctest.DocTestParser().get_examples(body):
            first, *rest = example.source.splitlines()
            shown += "\n".join([f">>> {first}", *(f"... {line}".rstrip() for line in rest)]) + "\n"
            shown += self._statement(example.source)
        return shown

    def _statement(self, source):
        try:
            return self.python(compile(ast.Interactive(ast.parse(source).body), "<stdin>", "single"))
        except Exception as error:
            return "Traceback (most recent call last):\n  ...\n" + traceback.format_exception_only(error)[-1]


@contextmanager
def captured():
    output = io.StringIO()
    with redirect_stdout(output), redirect_stderr(output):
        yield output


def after(prompt, body):
    return [line.removeprefix(prompt) for line in body.splitlines() if line.startswith(prompt)]


def shell(command):
    program, *arguments = shlex.split(command, comments=True)
    if program != "bayeslang":
        raise ValueError(f"a console block runs only bayeslang; put `{command}` in an sh block")
    words = [sys.executable, "-X", "utf8", "-m", program, *arguments]
    merged = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(words, encoding="utf-8", timeout=120, **merged).stdout


def fenced(info, body, indent):
    tidy = "".join(f"{line.rstrip()}\n" for line in body.splitlines())
    return textwrap.indent(f"```{info}\n{tidy}```", indent)


def rerun(text):
    """The text with what each example gives today."""
    reader, result, position = Reader(), "", 0
    while block := FENCE.search(text, position):
        info, indent, body = block["info"], block["indent"], textwrap.dedent(block["body"])
        result += text[position : block.start()]
        position = block.end()
        match info.split():
            case ["bayes" | "python" as language]:
                output = reader.script(body) if language == "bayes" else reader.python(body)
                result += block[0] + (f"\n{fenced('text', output, indent)}" if output else "")
                position = end_of_output(text, position)
            case ["console" | "pycon" as language]:
                result += fenced(info, getattr(reader, language)(body), indent)
            case _ if body.startswith(PROMPT):
                result += fenced(info, reader.transcript(body), indent)
            case [_, name]:
                Path(name).write_text(body, encoding="utf-8")
                result += block[0]
            case [language] if language in NOT_RUN:
                result += block[0]
            case _:
                raise ValueError(f"this block needs a known language after its fence:\n{block[0]}")
    return result + text[position:]


def end_of_output(text, position):
    """Where the text block that directly follows `position` ends, if there is one."""
    block = FENCE.search(text, position)
    follows = block and block["info"] == "text" and not text[position : block.start()].strip()
    return block.end() if follows else position


def refreshed(text):
    """A page as it should be. Its examples run in an empty folder, beside a copy of examples/."""
    text = TABLE.sub(lambda found: f"{found[1]}{render.reference(found[2])}\n{found[3]}", text)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(ROOT / "examples", "examples")
        return rerun(text)


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:] or PAGES):
        old = page.read_text(encoding="utf-8")
        if (new := refreshed(old)) != old:
            page.write_text(new, encoding="utf-8", newline="\n")
            print("rewrote", page)
