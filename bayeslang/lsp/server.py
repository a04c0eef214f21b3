"""The protocol: which documents are open, when they are run, and what the client is told."""

import asyncio
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from bayeslang.lsp import features
from bayeslang.lsp.document import Document
from bayeslang.lsp.files import WorkspaceFiles
from bayeslang.lsp.messages import Answered, Job, Report, ScriptProblem, Snapshot
from bayeslang.lsp.runs import Runs
from bayeslang.lsp.tokens import LEGEND, semantic_tokens

T = TypeVar("T")
_PATIENCE = 0.25
"""The seconds for which the client waits for a whole run, before it is shown the part that is done."""


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts are sent: pygls misplaces edits after a character such as U+2028.
        super().__init__("bayeslang", version("bayeslang"), types.TextDocumentSyncKind.Full)
        self.seconds = 3.0
        self.runs = Runs()
        self.documents: dict[str, Document] = {}
        self.snapshots: dict[str, Snapshot] = {}
        """From each document's latest run that came to an end."""
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def update(self, uri: str) -> None:
        """Starts afresh on an open document."""
        text, codec = self.workspace.get_text_document(uri), self.workspace.position_codec
        document = self.documents[uri] = Document(
            uri, text.version or 0, text.source, codec, self._files(uri)
        )
        if uri in self._tasks:
            self._tasks[uri].cancel()
        self._tasks[uri] = asyncio.create_task(self._run(document))

    def forget(self, uri: str) -> None:
        if self.documents.pop(uri, None):
            self._tasks.pop(uri).cancel()
            self.snapshots.pop(uri, None)
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    async def after_run(self, uri: str, seconds: float | None) -> Document | None:
        """The document, once its run has ended or the seconds have passed."""
        while (task := self._tasks.get(uri)) is not None:
            await asyncio.wait([task], timeout=seconds)
            if task is self._tasks.get(uri):
                break
        return self.documents.get(uri)

    @property
    def can_refresh(self) -> bool:
        workspace = self.client_capabilities.workspace
        return bool(workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support)

    def _files(self, uri: str) -> WorkspaceFiles:
        """A script that is opened alone has its own folder for a workspace."""
        uris = [folder.uri for folder in self.workspace.folders.values()] or [self.workspace.root_uri]
        roots = [Path(path) for each in uris if each and (path := to_fs_path(each))]
        folder = Path(path).parent if (path := to_fs_path(uri)) else next(iter(roots), None)
        return WorkspaceFiles(folder, roots or ([folder] if folder else []))

    async def _run(self, document: Document) -> None:
        await asyncio.sleep(document.pause)
        job = Job(document.script, document.files, self.seconds)
        run = asyncio.create_task(self.runs.run(job, partial(self._receive, document)))
        try:
            await asyncio.sleep(0)  # So that the worker runs the script while it is checked here.
            if document.mistakes:
                self._publish(document)
            shown, done = None, set[Any]()
            while not done:
                done, _ = await asyncio.wait([run], timeout=_PATIENCE)
                if shown != (shown := (len(document.answers), len(document.problems))):
                    self._publish(document)
                    if self.can_refresh:
                        self.workspace_inlay_hint_refresh(None)
            run.result()
        finally:
            run.cancel()

    def _receive(self, document: Document, report: Report) -> None:
        if isinstance(report, Answered):
            document.answers.append(report)
        elif isinstance(report, ScriptProblem):
            document.problems.append(report)
        elif isinstance(report, Snapshot):
            self.snapshots[document.uri] = report

    def _publish(self, document: Document) -> None:
        params = types.PublishDiagnosticsParams(document.uri, document.diagnostics(), document.version)
        self.text_document_publish_diagnostics(params)


server = Server()


def serve() -> None:
    """Speaks on standard input and output until the client leaves."""
    try:
        server.start_io()
    finally:
        server.runs.end()


@server.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    options = params.initialization_options
    seconds = options.get("seconds") if isinstance(options, dict) else None
    if isinstance(seconds, int | float) and seconds > 0:
        server.seconds = seconds
    server.runs.start()


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params: types.DidOpenTextDocumentParams) -> None:
    server.update(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: types.DidChangeTextDocumentParams) -> None:
    server.update(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    server.forget(params.text_document.uri)


def files_changed(_: object) -> None:
    """The scripts that read files run again."""
    for uri, document in list(server.documents.items()):
        if document.outline.reads_files:
            server.update(uri)


for method in (
    types.TEXT_DOCUMENT_DID_SAVE,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
):
    server.feature(method)(lambda params: files_changed(params))


def _at_cursor(feature: Callable[[Document, int], T], params: Any) -> T | None:
    document = server.documents.get(params.text_document.uri)
    return feature(document, document.offset(params.position)) if document else None


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=list('.([{"/~ ')))
async def completion(params: types.CompletionParams) -> types.CompletionList | None:
    uri = params.text_document.uri
    document = server.documents.get(uri)
    if document is None:
        return None
    if uri not in server.snapshots:
        await server.after_run(uri, server.seconds)
    asked = not (params.context and params.context.trigger_character)
    return features.completions(document, document.offset(params.position), server.snapshots.get(uri), asked)


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams) -> types.Hover | None:
    return _at_cursor(features.hover, params)


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | None:
    return _at_cursor(features.definition, params)


@server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, LEGEND)
async def highlighting(params: types.SemanticTokensParams) -> types.SemanticTokens | None:
    document = server.documents.get(params.text_document.uri)
    if document is None:
        return None
    await asyncio.sleep(document.pause)  # A client that has typed on cancels the request.
    return semantic_tokens(document)


@server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
async def answers(params: types.InlayHintParams) -> list[types.InlayHint] | None:
    document = await server.after_run(params.text_document.uri, _PATIENCE if server.can_refresh else None)
    return features.inlay_hints(document, params.range) if document else None
