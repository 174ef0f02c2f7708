"""The server half of the JupyterLab extension: it lists the shipped notebooks and makes the user's copies.

Files are made through Jupyter's contents manager, which keeps them inside the served folder.
"""

import posixpath
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.utils import url_path_join
from tornado import web

from causalnb.lab.notebooks import TUTORIAL_FOLDER, Shipped, file_name, filled, templates, tutorials


class NotebooksHandler(APIHandler):
    auth_resource = "contents"

    @web.authenticated
    @authorized
    def get(self) -> None:
        self.finish({"templates": _listed(templates()), "tutorials": _listed(tutorials())})

    @web.authenticated
    @authorized
    async def post(self) -> None:
        """Make notebook `name` in `folder`, for the data `files` that lie there, and answer with its path."""
        match self.get_json_body():
            case {"name": str(name), "folder": str(folder), "files": list(files)} if all(
                isinstance(file, str) for file in files
            ):
                self.finish({"path": await self._make(name, folder.strip("/"), files)})
            case _:
                raise web.HTTPError(400, "Give a name, a folder and a list of files.")

    async def _make(self, name: str, folder: str, files: list[str]) -> str:
        if not await ensure_async(self.contents_manager.dir_exists(folder)):
            raise web.HTTPError(404, "That folder does not exist.")
        if name in tutorials():
            return await self._tutorial(tutorials()[name].path.name, folder)
        if not (template := templates().get(name)):
            raise web.HTTPError(404, "There is no such template or tutorial.")
        free = self.contents_manager.increment_filename(file_name(template, files), folder, "-")
        path = posixpath.join(folder, await ensure_async(free))
        await self._add(path, {"type": "notebook", "content": filled(template, files)})
        return path

    async def _tutorial(self, file: str, folder: str) -> str:
        """The copy in this folder, or else one in a subfolder with the others, to which it links."""
        if not await ensure_async(self.contents_manager.exists(posixpath.join(folder, file))):
            folder = posixpath.join(folder, TUTORIAL_FOLDER)
            await self._add(folder, {"type": "directory"})
            for each in tutorials().values():
                await self._add(
                    posixpath.join(folder, each.path.name), {"type": "notebook", "content": each.read()}
                )
        return posixpath.join(folder, file)

    async def _add(self, path: str, model: dict[str, Any]) -> None:
        if not await ensure_async(self.contents_manager.exists(path)):
            await ensure_async(self.contents_manager.new(model, path))


def _listed(notebooks: dict[str, Shipped]) -> list[dict[str, str]]:
    return [{"name": each.name, "label": each.label, "caption": each.heading} for each in notebooks.values()]


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    route = url_path_join(server.web_app.settings["base_url"], "causalnb", "notebooks")
    server.web_app.add_handlers(".*$", [(route, NotebooksHandler)])
