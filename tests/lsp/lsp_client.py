"""The least of a client: JSON-RPC to a `bayeslang lsp` process, sharing no code with the server."""

import json
import queue
import subprocess
import sys
import threading
from itertools import count

REFRESHING = {"workspace": {"inlayHint": {"refreshSupport": True}}}


class Client:
    def __init__(self, workspace, capabilities=None, environment=None, **options):
        command = [sys.executable, "-P", "-m", "bayeslang", "lsp"]
        self.process = subprocess.Popen(command, stdin=-1, stdout=-1, cwd=workspace, env=environment)
        self.workspace, self.diagnostics, self.requests = workspace, {}, []
        self._numbers, self._messages, self._open = count(1), queue.Queue(), set()
        threading.Thread(target=self._listen, daemon=True).start()
        start = {"processId": None, "rootUri": workspace and workspace.as_uri()}
        start |= {"capabilities": capabilities or {}, "initializationOptions": options}
        self.capabilities = self.request("initialize", start)["capabilities"]
        self.notify("initialized", {})

    def _listen(self):
        with self.process.stdout as stream:
            while header := stream.readline():
                while stream.readline().strip():
                    pass
                self._messages.put(json.loads(stream.read(int(header.split(b":")[1]))))

    def _send(self, **message):
        content = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(content), content))
        self.process.stdin.flush()

    def receive(self):
        message = self._messages.get(timeout=90)
        method = message.get("method")
        assert method != "window/showMessage", message
        if method == "textDocument/publishDiagnostics":
            self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
        elif method and "id" in message:
            self.requests.append(method)
            self._send(id=message["id"], result=None)
        return message

    def notify(self, method, params):
        self._send(method=method, params=params)

    def request(self, method, params):
        number = next(self._numbers)
        self._send(id=number, method=method, params=params)
        while (message := self.receive()).get("id") != number or "method" in message:
            pass
        assert "error" not in message, message
        return message["result"]

    def type(self, text, path="script.bayes"):
        """Opens the document, or replaces its text."""
        self.uri = (self.workspace / path if self.workspace else path).as_uri()
        document = {"uri": self.uri, "version": next(self._numbers)}
        if self.uri in self._open:
            self.notify(
                "textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]}
            )
        else:
            self._open.add(self.uri)
            self.notify(
                "textDocument/didOpen", {"textDocument": {**document, "languageId": "bayes", "text": text}}
            )

    def ask(self, feature, **params):
        return self.request(f"textDocument/{feature}", {"textDocument": {"uri": self.uri}, **params})

    def at(self, feature, line, character):
        return self.ask(feature, position={"line": line, "character": character})

    def hints(self):
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 10**6, "character": 0}}
        return self.ask("inlayHint", range=whole)

    def answers(self):
        """By line. Unless the client takes refreshes, they come once the run has ended."""
        return {hint["position"]["line"]: hint["label"].removeprefix("→ ") for hint in self.hints()}

    def problems(self):
        self.hints()
        found = self.diagnostics[self.uri]
        return [(each["range"]["start"]["line"], each["severity"], each["message"]) for each in found]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
