"""One page that needs nothing else: no network, no script and no other file."""

import hashlib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from bayeslang.render.style import in_html
from bayeslang.report.transcript import Transcript

_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
{style}</style>
</head>
<body class="bayeslang-report">
<main>
{heading}{body}
</main>
<footer>
<h2>How this report was made</h2>
<dl>{facts}</dl>
</footer>
</body>
</html>
"""


def stylesheet() -> str:
    """The CSS for a `Transcript`. Every rule is confined to its classes."""
    return files(__package__).joinpath("report.css").read_text(encoding="utf-8")


def page(transcript: Transcript, seed: int, inputs: Mapping[Path, str], settings: Sequence[str] = ()) -> str:
    """`inputs` are the files that the script read, with its names for them. `settings` are from --set."""
    name, title = Path(transcript.source.name).name, transcript.title
    facts = [("version", f"bayeslang {version('bayeslang')}"), ("seed", str(seed))]
    facts += [("set", setting) for setting in settings]
    facts += [(written, _checksum(path)) for path, written in inputs.items()]
    return _PAGE.format(
        title=in_html(title or name),
        style=stylesheet(),
        heading="" if title else f"<h1>{in_html(name)}</h1>\n",
        body=transcript.html(),
        facts="".join(f"<dt>{in_html(term)}</dt><dd>{in_html(fact)}</dd>" for term, fact in facts),
    )


def _checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return f"SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()}"
    except OSError as error:
        return f"no checksum: {error.strerror}"
