// Starts `bayeslang lsp`, which does all the work.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async (context) => {
  const settings = vscode.workspace.getConfiguration("bayeslang");
  const files = vscode.workspace.createFileSystemWatcher("**/*.{bayes,csv,tsv,txt,gz,parquet,jsonl,ndjson,xlsx,xls,ods}");
  context.subscriptions.push(files);
  client = new LanguageClient(
    "bayeslang",
    "bayeslang",
    { command: settings.get("path"), args: ["lsp"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "bayes" })),
      initializationOptions: { seconds: settings.get("seconds") },
      synchronize: { fileEvents: files },
    },
  );
  await client.start();
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
