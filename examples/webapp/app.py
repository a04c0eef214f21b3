"""A page where a visitor edits a script and sees its answers, with a JSON endpoint beside it.

python examples/webapp/app.py [PORT]
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from flask import Flask, Response, render_template, request
from markupsafe import Markup

from bayeslang import Answer, BayesError, Limits, Note, Plot, Session, render, report

EXAMPLE = """\
# Which of two pages converts better?
prior rate[{A, B}] ~ beta(1, 1)
observe [42, 61] of [1000, 1000] for rate

credible for rate
prob rate[B] > rate[A]
plot rate[B] - rate[A]
"""
LIMITS = Limits(
    seconds=5, script_characters=200_000, list_length=1_000_000, table_cells=5_000_000, output_values=100_000
)
# Drawing happens after a statement has run, so the deadline does not cut it short.
MOST_ANSWERS, MOST_PLOTS = 200, 6
MOST_BYTES = 3_000_000  # A form spends up to 12 bytes on a character.
NO_FILES = (
    "this page has no files: give counts, as in `observe 42 of 1000`, or a list, as in `let x = [4, 5]`"
)
FOR_VISITORS = {
    "Limits(": "try a smaller model, or fewer questions at a time",
    "files=": NO_FILES,
    "data file": NO_FILES,
}
"""Hints in place of those that tell an application's author what to set."""

app = Flask(__name__, root_path=str(Path(__file__).parent))
app.config.update(
    MAX_CONTENT_LENGTH=MOST_BYTES, MAX_FORM_MEMORY_SIZE=MOST_BYTES, TRUSTED_HOSTS=["localhost", "127.0.0.1"]
)
app.json.sort_keys = False  # type: ignore[attr-defined]  # Rows keep their order.


def outputs(session: Session, script: str, values: dict[str, Any]) -> Iterator[Answer | Note]:
    """The answers and notes of a visitor's script. With no `files=`, the session reaches no file."""
    plots = 0
    for count, item in enumerate(session.stream(script, "script", values)):
        plots += isinstance(item, Plot)
        if count == MOST_ANSWERS or plots > MOST_PLOTS:
            raise BayesError(f"this page shows at most {MOST_ANSWERS} answers and {MOST_PLOTS} plots")
        yield item


def for_visitor(error: BayesError) -> BayesError:
    hint = (error.hint or "").replace(", or have the application bind it", "")
    error.hint = next((own for setting, own in FOR_VISITORS.items() if setting in hint), hint or None)
    return error


def shown(script: str, answers: str = "", error: BayesError | None = None) -> str:
    """The page. Both renderers escape the visitor's text."""
    fault = Markup(render.error_html(for_visitor(error))) if error else None
    most = LIMITS.script_characters
    return render_template("page.html", script=script, answers=Markup(answers), error=fault, most=most)


@app.route("/", methods=["GET", "POST"])
def page() -> str:
    script = request.form.get("script", EXAMPLE).replace("\r\n", "\n")
    session, transcript = Session(limits=LIMITS), report.Transcript(script, "script")
    try:
        for item in outputs(session, script, {}):
            transcript.add(item, session.statement)
    except BayesError as error:
        return shown(script, transcript.answers(), error)
    return shown(script, transcript.answers())


@app.get("/report.css")
def stylesheet() -> Response:
    return Response(report.stylesheet(), mimetype="text/css")


@app.post("/api/run")
def run() -> tuple[dict[str, Any], int]:
    """Takes {"script": "…", "values": {"k": 4}}. Values are bound, never pasted into the script."""
    match request.get_json(silent=True):
        case {"script": str(script), **rest} if isinstance(values := rest.get("values", {}), dict):
            pass
        case _:
            return {"error": {"message": 'send JSON such as {"script": "1 + 1", "values": {}}'}}, 400
    answers, notes, fault = [], [], None
    try:
        for item in outputs(Session(limits=LIMITS), script, values):
            if isinstance(item, Answer):
                answers.append(item.to_dict())
            else:
                notes.append(f"line {item.line}: {item.text}")
    except BayesError as error:
        fault = {name: getattr(for_visitor(error), name) for name in ("message", "hint", "line", "column")}
    return {"answers": answers, "notes": notes, "error": fault}, 422 if fault else 200


@app.errorhandler(413)
def too_large(_: Exception) -> tuple[str | dict[str, Any], int]:
    message = f"the script is past the limit of {LIMITS.script_characters:,} characters"
    if request.path.startswith("/api/"):
        return {"error": {"message": f"the request is past the limit of {MOST_BYTES:,} bytes"}}, 413
    return shown("", error=BayesError(message, "summarise the data, as in `observe 42 of 1000`")), 413


@app.after_request
def confine(response: Response) -> Response:
    policy = "default-src 'none'; img-src data:; style-src 'self' 'unsafe-inline'; form-action 'self'"
    response.headers["Content-Security-Policy"] = f"{policy}; script-src 'self'"
    return response


if __name__ == "__main__":
    app.run(host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 8000)
