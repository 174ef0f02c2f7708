// The launcher's causalnb section and the file browser's right-click entries.
// The notebooks themselves are made by the server half, causalnb/lab/server.py.

import { ICommandPalette, showErrorMessage } from "@jupyterlab/apputils";
import { PathExt, URLExt } from "@jupyterlab/coreutils";
import { IFileBrowserFactory } from "@jupyterlab/filebrowser";
import { ILauncher } from "@jupyterlab/launcher";
import { ServerConnection } from "@jupyterlab/services";

import { templateIcons, tutorialIcon } from "./icons.js";

const CATEGORY = "causalnb";
const OPEN = "causalnb:open";
const ANALYSE = "causalnb:analyse";
const DATA_FILE = /\.(csv|tsv|txt|dat|xlsx|xlsm|xlsb|xls|ods|parquet|pq|gz|zip)$/i;

const RIGHT_CLICK = {
  "causal-network": "Analyse with causalnb",
  "valve-curve": "Fit a Valve Curve",
  "fault-monitoring": "Monitor for Faults",
};

async function ask(app, body) {
  const settings = app.serviceManager.serverSettings;
  const url = URLExt.join(settings.baseUrl, "causalnb", "notebooks");
  const init = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await ServerConnection.makeRequest(url, init, settings);
  if (!response.ok) throw await ServerConnection.ResponseError.create(response);
  return response.json();
}

async function open(app, name, folder, files) {
  try {
    const { path } = await ask(app, { name, folder, files });
    return await app.commands.execute("docmanager:open", { path, factory: "Notebook" });
  } catch (error) {
    await showErrorMessage("causalnb could not make the notebook", error);
  }
}

function addRightClick(app, browsers) {
  const selected = () => [...(browsers.tracker.currentWidget?.selectedItems() ?? [])];
  app.commands.addCommand(ANALYSE, {
    label: ({ name }) => RIGHT_CLICK[name],
    icon: ({ name }) => templateIcons[name],
    isVisible: () => selected().length > 0 && selected().every((item) => DATA_FILE.test(item.name)),
    execute: ({ name }) => {
      const items = selected();
      const files = items.map((item) => item.name);
      return open(app, name, PathExt.dirname(items[0].path), files);
    },
  });
  for (const name of Object.keys(RIGHT_CLICK)) {
    const selector = '.jp-DirListing-item[data-isdir="false"]';
    app.contextMenu.addItem({ command: ANALYSE, args: { name }, selector, rank: 2.5 });
  }
}

async function addCards(app, browsers, launcher, palette) {
  const { templates, tutorials } = await ask(app);
  const notebooks = new Map([...templates, ...tutorials].map((notebook) => [notebook.name, notebook]));
  app.commands.addCommand(OPEN, {
    label: ({ name }) => notebooks.get(name)?.label ?? "",
    caption: ({ name }) => notebooks.get(name)?.caption ?? "",
    icon: ({ name, isPalette }) => (isPalette ? undefined : (templateIcons[name] ?? tutorialIcon)),
    execute: ({ name, cwd }) => open(app, name, cwd ?? browsers.tracker.currentWidget?.model.path ?? "", []),
  });
  [...notebooks.keys()].forEach((name, rank) => {
    // JupyterLab ranks its Notebook section 0 and its Console section 20.
    launcher?.add({ command: OPEN, args: { name }, category: CATEGORY, categoryRank: 10, rank });
    palette?.addItem({ command: OPEN, args: { name, isPalette: true }, category: CATEGORY, rank });
  });
}

export default {
  id: "jupyterlab-causalnb:plugin",
  description: "Templates and tutorials in the launcher and the file browser.",
  autoStart: true,
  requires: [IFileBrowserFactory],
  optional: [ILauncher, ICommandPalette], // Notebook 7 has no launcher
  activate(app, browsers, launcher, palette) {
    addCards(app, browsers, launcher, palette).then(
      () => addRightClick(app, browsers),
      () => console.warn("causalnb: its server extension does not answer. Restart JupyterLab."),
    );
  },
};
