"""A class or function in a user's Python file, as the file was when it was named."""

import ast
import hashlib
import importlib.abc
import importlib.util
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from arena.games.errors import InputError, summary, unknown
from arena.games.textfile import read_bytes

_NEVER_LOCAL = "arena", *sys.builtin_module_names


@dataclass(frozen=True)
class _Neighbour(importlib.abc.SourceLoader):
    path: Path
    source: bytes

    def get_filename(self, fullname: str) -> str:
        return str(self.path)

    def get_data(self, path: str) -> bytes:
        return self.source if path == str(self.path) else Path(path).read_bytes()


@dataclass(frozen=True, eq=False)
class UserFile:
    """Carries the source with it, which so reaches other machines, and no later edit does."""

    path: Path
    name: str
    source: bytes
    neighbours: dict[str, _Neighbour]
    """The modules that it imports from its own folder."""
    content_hash: str
    """Covers those modules too, and ignores the kind of line ending."""

    @classmethod
    def read(cls, file: str, name: str) -> "UserFile":
        path = Path(file).expanduser().resolve()
        source = read_bytes(Path(file).expanduser())
        try:
            files = _neighbours(path, source)
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror}") from None
        except (SyntaxError, ValueError) as error:
            raise InputError(f"cannot load {file}: {summary(error)}") from None
        content = b"\0".join([source, *(file.source for file in files.values())])
        digest = hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
        return cls(path, name, source, files, digest)

    def load(self) -> Callable[..., Any]:
        """Run the file as a module that can import its neighbours, and fetch the name."""
        module = ModuleType(f"user_file_{self.content_hash[:16]}")
        if getattr(sys.modules.get(module.__name__), "__file__", None) != str(self.path):
            self._run(module)
        module = sys.modules[module.__name__]
        defined = {
            name: value
            for name, value in vars(module).items()
            if callable(value) and getattr(value, "__module__", None) == module.__name__
        }
        if not self.name:
            example = next(reversed(defined), "ClassName")
            raise InputError(f"say what to use from the file, as in {self.path.name}:{example}")
        found = getattr(module, self.name, None)
        if not callable(found):
            raise unknown(f"class in {self.path.name}", self.name, defined)
        return found  # type: ignore[no-any-return]

    def _run(self, module: ModuleType) -> None:
        for neighbour in self.neighbours:
            sys.modules.pop(neighbour, None)  # It may have been edited since it was imported.
        sys.path.insert(0, str(self.path.parent))
        sys.meta_path.insert(0, self)
        module.__file__ = str(self.path)
        sys.modules[module.__name__] = module
        try:
            exec(compile(self.source, self.path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[module.__name__]
            raise InputError(
                f"cannot load {self.path.name}: {summary(error, self.path)}"
            ) from error

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        """For the import system."""
        if found := self.neighbours.get(name):
            return importlib.util.spec_from_file_location(name, found.path, loader=found)
        if not any(other.startswith(f"{name}.") for other in self.neighbours):
            return None
        package = ModuleSpec(name, None)  # It has no __init__.py.
        package.submodule_search_locations = [str(self.path.parent.joinpath(*name.split(".")))]
        return package

    def __call__(self, **options: Any) -> Any:
        """Build the class, or call the function."""
        factory = self.load()
        try:
            return factory(**options)
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot create {self.name}: {summary(error, self.path)}") from error


def _neighbours(path: Path, source: bytes) -> dict[str, _Neighbour]:
    """The source of each module that is imported from the file's folder, directly or not.

    The standard library's modulefinder would do, but it fails on a package without __init__.py.
    """
    found: dict[str, _Neighbour] = {}
    pending = [(path, source)]
    while pending:
        importer, code = pending.pop()
        package = importer.parent.relative_to(path.parent).parts
        for parts in _imports(ast.parse(code, importer), package):
            name, stem = ".".join(parts), path.parent.joinpath(*parts)
            for file in (stem / "__init__.py", stem.with_suffix(".py")):
                if name not in found and parts[0] not in _NEVER_LOCAL and file.is_file():
                    found[name] = _Neighbour(file, file.read_bytes())
                    pending.append((file, found[name].source))
    return dict(sorted(found.items()))


def _imports(tree: ast.AST, package: tuple[str, ...]) -> Iterator[list[str]]:
    """Every dotted name that an import may load, as its parts, with the packages above it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = []
            if isinstance(node, ast.ImportFrom):
                above = package[: len(package) + 1 - node.level] if node.level else ()
                base = [*above, *(node.module.split(".") if node.module else ())]
            for alias in node.names:
                parts = base + alias.name.split(".")
                yield from (parts[:end] for end in range(1, len(parts) + 1))
