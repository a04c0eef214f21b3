"""The server in headless Neovim, 0.11 or later, set up with the manual's own lines."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
MANUAL = (HERE.parents[1] / "docs/editors.md").read_text(encoding="utf-8")
LINES = [
    'let 𝜇_0 = "😀"; prior θ ~ beta(1, 1)',
    "observe 4 of 18",
    'print "é😀"; mean θ  # 平均',
    'print "😀😀", betta(1, 1)',
]


def column(line, word):
    return LINES[line].encode().index(word.encode())


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
def test_typing_in_neovim(encoding, tmp_path):
    setup = re.search(r"```lua\n(.*?)```", MANUAL, re.DOTALL)[1]
    general = f'{{ positionEncodings = {{ "{encoding}" }} }}'
    choice = f'vim.lsp.config("*", {{ capabilities = {{ general = {general} }} }})'
    (tmp_path / "init.lua").write_text(f"{choice}\n{setup}")
    (tmp_path / "rate.bayes").write_text("\n".join(LINES), encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    homes = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    command = ["nvim", "--headless", "-n", "-u", "init.lua", "-S", HERE / "typing.lua", "rate.bayes"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | homes | {"PATH": path}, capture_output=True, timeout=300
    )
    seen = json.loads(done.stdout)
    assert "failure" not in seen, (seen, done.stderr)
    assert seen["encoding"] == encoding
    assert seen["hints"] == [[2, len(LINES[2].encode()), "→ é😀; 0.25 = 1/4 (exact)"]]
    assert seen["errors"] == [["betta", "there is no function or family `betta`\nhint: did you mean `beta`?"]]
    assert seen["token"] == ["keyword", column(2, "mean"), column(2, " θ")]
    assert seen["definition"] == [1, column(0, "θ")]
    assert "beta(alpha, beta)" in map(str.strip, seen["hover"])
    assert seen["completed"] == 'print "😀", 𝜇_0'
    assert [hint[2] for hint in seen["later_hints"]] == ["→ é😀; 0.5 = 1/2 (exact)", "→ 😀 😀"]
