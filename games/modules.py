"""The modules of a user's folder, run from sources that were read earlier.

A game and a bot from one folder share them, and after any edit all are run anew. Python has one
table of modules for all folders, and pickle finds a class by its module's name. So where two
folders use one name, the latest game's keeps it, and the other has it only while it imports.
"""

import builtins
import contextlib
import importlib.abc
import importlib.util
import linecache
import re
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, ClassVar, NamedTuple

from arena.games.tracebacks import USERS_FOLDER

_FILE_NAMES = re.compile(r"""["']([\w./ -]{1,200}\.\w+)["']""")
_USUAL_PATH = {Path(entry).resolve() for entry in sys.path}
_IMPORTING: "ContextVar[Modules | None]" = ContextVar("importing", default=None)
_LOCK = threading.RLock()


class Source(NamedTuple):
    path: Path
    source: bytes


class Modules:
    _by_folder: ClassVar[dict[Path, "Modules"]] = {}
    _holders: ClassVar[dict[str, "Modules"]] = {}
    """Whose module or package each top-level name now stands for."""
    _games: ClassVar["Modules | None"] = None

    def __init__(self, folder: Path) -> None:
        self._folder, self._sources = folder, dict[str, Source]()
        self._names = {
            name
            for name, holder in self._holders.items()
            if holder._folder == folder or PathFinder.find_spec(name, [str(folder)])
        }
        """The top-level names that must stand for no other's module while this one imports."""
        self._run: dict[Path, ModuleType] = {}
        """The files that specs have named."""
        self._data: dict[Path, object] = {}
        """Other files that the sources name, and when each had last changed."""
        self._hidden: dict[str, dict[str, ModuleType]] = {}
        self._builtins = vars(builtins) | {"__import__": self._import}

    @classmethod
    def of(cls, name: str, main: Source, neighbours: Mapping[str, Source]) -> "Modules":
        """Those of the file's folder, which are new if the ones in use have other sources."""
        folder, sources = main.path.parent, {name: main, **neighbours}
        with _LOCK:
            modules = cls._by_folder.get(folder)
            if not modules or not modules._agrees(name, sources):
                modules = cls._by_folder[folder] = cls(folder)
            for each, file in sources.items():
                modules._add(each, file)
            return modules

    @classmethod
    def forget_if_edited(cls, folder: Path) -> None:
        with _LOCK:
            if (modules := cls._by_folder.get(folder)) and modules._is_edited():
                del cls._by_folder[folder]

    def run(self, name: str, is_game: bool) -> ModuleType:
        """The module of a file that a spec names."""
        file = self._sources[name]
        with _LOCK:
            Modules._games = self if is_game else Modules._games
            with self.importing():
                if file.path not in self._run:
                    self._run[file.path] = self._execute(name, file)
        return self._run[file.path]

    @contextlib.contextmanager
    def importing(self) -> Iterator[None]:
        """Inside it, this folder's names stand for its modules."""
        with contextlib.ExitStack() as stack:
            stack.callback(_IMPORTING.reset, _IMPORTING.set(self))
            if any(self._holders.get(name) is not self for name in list(self._names)):
                stack.enter_context(_LOCK)
                stack.callback((Modules._games or self)._show)
                self._show()
            yield

    def find_spec(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        if name not in self._sources:
            self._discover(name, path)
        if file := self._sources.get(name):
            return importlib.util.spec_from_file_location(
                name, file.path, loader=_Loader(self, file)
            )
        if not any(other.startswith(f"{name}.") for other in self._sources):
            return None
        package = ModuleSpec(name, None)  # It has no __init__.py.
        package.submodule_search_locations = [str(self._folder.joinpath(*name.split(".")))]
        return package

    def execute(self, module: ModuleType, file: Source) -> None:
        vars(module).update({"__builtins__": self._builtins, USERS_FOLDER: self._folder})
        # Tracebacks must show the lines that ran, also on a machine that lacks the file.
        text = importlib.util.decode_source(file.source)
        lines = [f"{line}\n" for line in text.split("\n")]
        linecache.cache[str(file.path)] = len(text), None, lines, str(file.path)
        exec(compile(file.source, file.path, "exec"), vars(module))
        for name in _FILE_NAMES.findall(text):
            for path in (self._folder / name, Path(name).absolute()):
                self._data[path] = _stamp(path)

    def _execute(self, name: str, file: Source) -> ModuleType:
        if str(self._folder) not in sys.path:  # Last, or a user's queue.py would replace Python's.
            sys.path.append(str(self._folder))
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        for other, (path, _) in self._sources.items():
            if path in self._run:  # A bot that imports its game's file gets the game's classes.
                sys.modules.setdefault(other, self._run[path])
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(file.path)
        try:
            self.execute(module, file)
        except BaseException:
            del sys.modules[name]
            raise
        return module

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if not level and name in sys.modules and name.partition(".")[0] not in self._names:
            return __import__(name, globals, locals, fromlist)
        with self.importing():
            return __import__(name, globals, locals, fromlist, level)

    def _discover(self, name: str, path: Sequence[str] | None) -> None:
        """A module that is imported by a computed name, or from a folder added to `sys.path`."""
        top = name.partition(".")[0]
        others = {str(folder) for folder in self._by_folder if folder != self._folder}
        path = [entry for entry in sys.path if entry not in others] if path is None else path
        spec = PathFinder.find_spec(name, path) if name == top or top in self._names else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            file = Path(spec.loader.path).absolute()
            root = file.parents[file.stem == "__init__"].resolve()
            is_added = root not in _USUAL_PATH and not any(root.glob("*.dist-info"))
            if name != top or root == self._folder or is_added:
                self._add(name, Source(file, file.read_bytes()))
                self._holders[top] = self

    def _add(self, name: str, file: Source) -> None:
        self._sources[name] = file
        self._names.add(name.partition(".")[0])

    def _agrees(self, name: str, sources: Mapping[str, Source]) -> bool:
        earlier = self._run.get(sources[name].path)
        is_same = not earlier or earlier.__name__ == name
        return is_same and all(self._sources.get(n, file) == file for n, file in sources.items())

    def _is_edited(self) -> bool:
        with contextlib.suppress(OSError):
            if all(path.read_bytes() == source for path, source in self._sources.values()):
                return any(_stamp(path) != stamp for path, stamp in self._data.items())
        return True

    def _show(self) -> None:
        for name in self._names:
            if (holder := self._holders.get(name)) is not self:
                if holder:
                    holder._hide(name)
                _taken(name)  # The caller may have imported it, before an edit.
                for full, module in self._hidden.pop(name, {}).items():
                    sys.modules[full] = module
                    _rehome(module, self._alias(full), full)
                self._holders[name] = self

    def _hide(self, name: str) -> None:
        """Objects of its classes can still be copied, as those move to a name of their own."""
        self._hidden[name] = _taken(name)
        for full, module in self._hidden[name].items():
            sys.modules[self._alias(full)] = module
            _rehome(module, full, self._alias(full))

    def _alias(self, name: str) -> str:
        return f"{name.replace('.', '_')}_{id(self):x}"


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        return modules.find_spec(name, path) if (modules := _IMPORTING.get()) else None


class _Loader(importlib.abc.SourceLoader):
    def __init__(self, modules: Modules, file: Source) -> None:
        self._modules, self._file = modules, file

    def get_filename(self, fullname: str) -> str:
        return str(self._file.path)

    def get_data(self, path: str) -> bytes:
        return self._file.source if path == str(self._file.path) else Path(path).read_bytes()

    def exec_module(self, module: ModuleType) -> None:
        self._modules.execute(module, self._file)


def _taken(package: str) -> dict[str, ModuleType]:
    """Removes it and its modules from Python's table."""
    names = [name for name in list(sys.modules) if name.partition(".")[0] == package]
    return {name: sys.modules.pop(name) for name in names}


def _rehome(owner: object, old: str, new: str) -> None:
    for value in list(vars(owner).values()):
        if isinstance(value, type | FunctionType) and value.__module__ == old:
            value.__module__ = new
            _rehome(value, old, new)


def _stamp(path: Path) -> object:
    with contextlib.suppress(OSError):
        return (status := path.stat()).st_mtime_ns, status.st_size
    return None
