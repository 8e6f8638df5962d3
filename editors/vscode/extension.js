const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const [command, ...args] = workspace.getConfiguration("asppolicy").get("command");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "asppolicy" }));
  client = new LanguageClient("asppolicy", "asppolicy", { command, args }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
