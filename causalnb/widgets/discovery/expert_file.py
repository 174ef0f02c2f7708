"""The editor's row for saving and loading expert knowledge, in the notebook's folder."""

from pathlib import Path
from typing import TYPE_CHECKING

import ipywidgets

from causalnb.core.errors import DataError
from causalnb.discovery.expert import Expert
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.controls import shown

if TYPE_CHECKING:
    from causalnb.widgets.discovery.expert_editor import ExpertEditor


class ExpertFile(ipywidgets.HBox):
    """Save replaces a file unasked only if it is still as this editor last saved it."""

    def __init__(self, editor: "ExpertEditor") -> None:
        self._editor = editor
        self._saved: tuple[Path, bytes] | None = None
        self.name = ipywidgets.Text("expert.toml", description="File")
        self.save_button = editor.button("Save", self._save)
        self.load_button = editor.button("Load", self._load)
        self.replace_button = editor.button("Replace", self._write, primary=True)
        self.status = ipywidgets.HTML()
        super().__init__([self.name, self.save_button, self.load_button, self.status, self.replace_button])
        self.add_class("cnb-row")
        self.name.observe(lambda _: self._tell(""), "value")
        editor.observe(lambda _: self._tell(""), "expert")
        self._tell("")

    @property
    def _path(self) -> Path:
        # Windows' "Copy as path" adds the quotes.
        if not (name := self.name.value.strip().strip('"')):
            raise DataError("Type the name of a file, such as expert.toml.")
        return Path(name).expanduser().absolute()

    def _save(self) -> None:
        if self._path.is_file() and not self._is_as_saved():
            self._tell(f"{self._path.name} already exists.", ask=True)
        else:
            self._write()

    def _is_as_saved(self) -> bool:
        return (
            self._saved is not None
            and self._saved[0] == self._path
            and self._saved[1] == self._path.read_bytes()
        )

    def _write(self) -> None:
        self._editor.expert.save(self._path, overwrite=True)
        self._saved = self._path, self._path.read_bytes()
        self._tell(f"Saved {self._path.name}.")

    def _load(self) -> None:
        self._tell("")
        self._editor.expert = Expert.load(self._path)
        self._tell(f"Loaded {self._path.name}. Undo brings back what was here.")

    def _tell(self, words: str, ask: bool = False) -> None:
        self.status.value = words and markup.text(words, "plain" if ask else "hint")
        shown(self.replace_button, ask)
