"""A class or function in a user's Python file, as the file was when it was named."""

import ast
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any

from arena.games.errors import InputError, summary, unknown
from arena.games.modules import Modules, Source
from arena.games.textfile import read_bytes

_NEVER_LOCAL = "arena", *sys.builtin_module_names


@dataclass(frozen=True, eq=False)
class UserFile:
    """Carries the source with it, which so reaches other machines, and no later edit does."""

    path: Path
    name: str
    kind: str
    """Whose code it is: a game's, a bot's or a learner's."""
    source: bytes
    neighbours: dict[str, Source]
    """The modules that it imports from its own folder."""
    content_hash: str
    """Covers those modules too, and ignores the kind of line ending."""

    @classmethod
    def read(cls, file: str, name: str, kind: str = "game") -> "UserFile":
        path = Path(file).expanduser().resolve()
        source = read_bytes(Path(file).expanduser())
        try:
            files = _neighbours(path, source)
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror}") from None
        except (SyntaxError, ValueError) as error:
            raise InputError(f"cannot load the {kind} in {file}: {summary(error)}") from None
        content = b"\0".join([source, *(file.source for file in files.values())])
        digest = hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
        Modules.forget_if_edited(path.parent)
        return cls(path, name, kind, source, files, digest)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def _module_name(self) -> str:
        return f"user_file_{self.content_hash[:16]}"

    @cached_property
    def _modules(self) -> Modules:
        return Modules.of(self._module_name, Source(self.path, self.source), self.neighbours)

    def load(self) -> Callable[..., Any]:
        """Run the file as a module that can import its neighbours, and fetch the name."""
        try:
            module = self._modules.run(self._module_name, self.kind == "game")
        except (Exception, SystemExit) as error:
            problem = f"cannot load the {self.kind} in {self.path.name}: {summary(error)}"
            raise InputError(problem) from error
        defined = {
            name: value
            for name, value in vars(module).items()
            if callable(value) and str(getattr(value, "__module__", "")).startswith(module.__name__)
        }
        if not self.name:
            example = next(reversed(defined), "ClassName")
            raise InputError(f"say what to use from the file, as in {self.path.name}:{example}")
        found = getattr(module, self.name, None)
        if not callable(found):
            raise unknown(f"class in {self.path.name}", self.name, defined)
        return found  # type: ignore[no-any-return]

    def __call__(self, **options: Any) -> Any:
        """Build the class, or call the function."""
        factory = self.load()
        try:
            with self._modules.importing():
                return factory(**options)
        except (Exception, SystemExit) as error:
            problem = f"cannot create the {self.kind} {self.name}: {summary(error)}"
            raise InputError(problem) from error


class Options(dict[str, Any]):
    """For a class in this file, whose own enums unpickle only once the file is loaded."""

    def __init__(self, file: UserFile, values: dict[str, Any]) -> None:
        super().__init__(values)
        self._file = file

    def __reduce__(self) -> tuple[Any, ...]:
        if any(isinstance(value, Enum) for value in self.values()):
            return _loaded_options, (self._file, pickle.dumps(dict(self)))
        return dict, (dict(self),)


def _loaded_options(file: UserFile, values: bytes) -> Options:
    file.load()
    return Options(file, pickle.loads(values))


def _neighbours(path: Path, source: bytes) -> dict[str, Source]:
    """The source of each module that is imported from the file's folder, directly or not.

    The standard library's modulefinder would do, but it fails on a package without __init__.py.
    """
    found: dict[str, Source] = {}
    pending = [(path, source)]
    while pending:
        importer, code = pending.pop()
        package = importer.parent.relative_to(path.parent).parts
        for parts in _imports(ast.parse(code, importer), package):
            name, stem = ".".join(parts), path.parent.joinpath(*parts)
            for file in (stem / "__init__.py", stem.with_suffix(".py")):
                if name not in found and parts[0] not in _NEVER_LOCAL and file.is_file():
                    found[name] = Source(file, file.read_bytes())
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
