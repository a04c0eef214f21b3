"""The extension packages, and the package holds all that it loads. This needs Node.js and npm's registry."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "editors/vscode"
# Only VS Code itself has the module `vscode`, so any class stands in for what the client derives from.
LOAD = """
const Module = require("module"), load = Module._load;
const vscode = new Proxy({}, { get: () => class {} });
Module._load = (name, ...rest) => name === "vscode" ? vscode : load(name, ...rest);
console.log(Object.keys(require(process.argv[1])).join(" "));
"""


def test_the_extension_packages_with_its_client(tmp_path):
    folder = shutil.copytree(SOURCE, tmp_path / "source", ignore=shutil.ignore_patterns("node_modules"))
    for arguments in (["install", "--no-audit", "--no-fund"], ["run", "package"]):
        subprocess.run([shutil.which("npm"), *arguments], cwd=folder, check=True, timeout=600)
    with zipfile.ZipFile(folder / "bayeslang.vsix") as package:
        package.extractall(tmp_path / "package")
    extension = tmp_path / "package/extension"
    [language] = json.loads((extension / "package.json").read_text())["contributes"]["languages"]
    assert json.loads((extension / language["configuration"]).read_text())["comments"] == {"lineComment": "#"}
    loaded = subprocess.run(["node", "-e", LOAD, extension], capture_output=True, text=True, timeout=60)
    assert (loaded.stdout, loaded.stderr) == ("activate deactivate\n", "")
    assert not (folder / "package-lock.json").exists()
