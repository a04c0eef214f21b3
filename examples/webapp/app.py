"""A page where a visitor edits a script and sees its answers, with a JSON endpoint beside it.

python examples/webapp/app.py [PORT]
"""

import sys
from pathlib import Path
from typing import Any

from flask import Flask, Response, render_template, request
from markupsafe import Markup

import bayeslang
from bayeslang import render
from bayeslang.questions.answers import Answer, Plot

EXAMPLE = """\
# Which of two pages converts better?
prior rate[{A, B}] ~ beta(1, 1)
observe [42, 61] of [1000, 1000] for rate

credible for rate
prob rate[B] > rate[A]
plot rate[B] - rate[A]
"""
LIMITS = bayeslang.Limits(seconds=5, list_length=1_000_000, table_cells=5_000_000, output_values=100_000)
# Drawing happens after the script has run, so its deadline does not bound it.
MOST_ANSWERS, MOST_PLOTS = 200, 6

app = Flask(__name__, root_path=str(Path(__file__).parent))
app.config.update(MAX_CONTENT_LENGTH=200_000, TRUSTED_HOSTS=["localhost", "127.0.0.1"])
app.json.sort_keys = False  # type: ignore[attr-defined]  # Rows keep their order.


def answers_to(script: str, values: dict[str, Any]) -> tuple[list[Answer], bayeslang.BayesError | None]:
    """The answers up to the first error. With no `files=`, a visitor's script reaches no file."""
    answers: list[Answer] = []
    try:
        for item in bayeslang.Session(limits=LIMITS).stream(script, "script", values):
            if isinstance(item, Answer):
                answers.append(item)
            if len(answers) > MOST_ANSWERS or sum(isinstance(each, Plot) for each in answers) > MOST_PLOTS:
                answers.pop()
                raise bayeslang.BayesError(
                    f"this page shows at most {MOST_ANSWERS} answers and {MOST_PLOTS} plots"
                )
    except bayeslang.BayesError as error:
        return answers, error
    return answers, None


@app.route("/", methods=["GET", "POST"])
def page() -> str:
    script = request.form.get("script", EXAMPLE)
    answers, error = answers_to(script, {})
    fragments = [Markup(render.html(answer)) for answer in answers]  # `html` escapes the visitor's text.
    return render_template("page.html", script=script, answers=fragments, error=error and render.error(error))


@app.post("/api/run")
def run() -> tuple[dict[str, Any], int]:
    """Takes {"script": "…", "values": {"k": 4}}. Values are bound, never pasted into the script."""
    match request.get_json(silent=True):
        case {"script": str(script), **rest} if isinstance(values := rest.get("values", {}), dict):
            answers, error = answers_to(script, values)
        case _:
            return {
                "answers": [],
                "error": {"message": 'send JSON such as {"script": "1 + 1", "values": {}}'},
            }, 400
    fault = error and {name: getattr(error, name) for name in ("message", "hint", "line", "column")}
    return {"answers": [answer.to_dict() for answer in answers], "error": fault}, 422 if error else 200


@app.after_request
def forbid_scripts(response: Response) -> Response:
    policy = "default-src 'none'; img-src data:; style-src 'self' 'unsafe-inline'; form-action 'self'"
    response.headers["Content-Security-Policy"] = policy
    return response


if __name__ == "__main__":
    app.run(host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 8000)
