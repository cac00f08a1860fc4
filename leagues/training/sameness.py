"""Whether what is asked for is what a stored run was begun with, though its files have moved."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arena.agents.checkpoints import RunSettings, placeless
from arena.games.errors import InputError
from arena.games.registry import GameSource
from arena.games.specs import Spec
from arena.games.userfile import UserFile

_UNCHANGING = "game rules learners seed league members anchors every rating_games pool"


def verify_kept(out: Path, old: RunSettings, source: GameSource, **settings: object) -> None:
    for name in _UNCHANGING.split():
        was = getattr(old, name)
        if (now := settings.get(name, was)) == was or _has_only_moved(name, was, now):
            continue
        if name == "rules" and (file := Spec.parse(source.spec).file):
            raise InputError(
                f"the game's file {file}, or a module that it imports, has been edited since "
                f"{out} was begun; put it back or choose another --out"
            )
        was, now = (" ".join(x) or "none" if isinstance(x, list) else x for x in (was, now))
        raise InputError(f"{out} has {name} {was}, not {now}; keep that or choose another --out")


def with_stored_options(learners: Sequence[str], old: RunSettings) -> list[str]:
    """The learners' specs, with the options that they leave out as the run has them."""
    texts = list(learners)
    for i, (text, stored) in enumerate(zip(learners, old.learners, strict=False)):
        now, was = Spec.parse(text), Spec.parse(stored)
        if (now.name, bool(now.file)) == (was.name, bool(was.file)):
            texts[i] = str(replace(now, options=was.options | now.options))
    return texts


def relocated(stored: Sequence[str], present: Sequence[str]) -> list[str]:
    """The stored specs, with the files of the present ones."""
    pairs = zip(map(Spec.parse, stored), map(Spec.parse, present), strict=True)
    return [str(replace(was, file=now.file)) for was, now in pairs]


def verify_found(out: Path, old: RunSettings, wanted: Sequence[str]) -> None:
    """Say how to go on, if a spec that is taken from the run names a path that is gone."""
    stored = [old.game_spec, *old.learners, *old.members, *old.anchors]
    paths = {text: path for text in stored if (path := _path(Spec.parse(text)))}
    if not (gone := [path for text, path in paths.items() if text in wanted and not path.exists()]):
        return
    project = Path(os.path.commonpath([path.parent for path in paths.values()]))
    words = ["arena", "train", *(_as_typed(t, project) for t in (old.game_spec, *old.learners))]
    for option, texts in (("--member", old.members), ("--anchor", old.anchors)):
        if paths.keys() & texts:
            words += [word for text in texts for word in (option, _as_typed(text, project))]
    raise InputError(
        f"{out} needs {gone[0]}, which is no longer there. If it has moved, go on by naming the "
        f"files where they are now, as in: {shlex.join([*words, '--out', str(out)])}"
    )


def _has_only_moved(name: str, was: object, now: object) -> bool:
    """The ladder knows anchors and members by their content. Nothing stored tells a learner's."""
    if not (isinstance(was, list) and isinstance(now, list)) or placeless(was) != placeless(now):
        return False
    pairs = zip(map(Spec.parse, was), map(Spec.parse, now), strict=True)
    return name != "learners" or all(
        _content(before) == _content(after)
        for before, after in pairs
        if before.file and Path(before.file).exists()
    )


def _content(spec: Spec) -> str:
    return UserFile.read(str(spec.file), spec.name, "learner").content_hash


def _path(spec: Spec) -> Path | None:
    """Of a user's file, or of another run's folder."""
    path = Path(spec.file or spec.name)
    return path if path.is_absolute() else None


def _as_typed(text: str, folder: Path) -> str:
    """From that folder, and without a name that it would have anyway."""
    spec = Spec.parse(text)
    if path := _path(spec):
        short = str(path.relative_to(folder))
        spec = replace(spec, file=short) if spec.file else replace(spec, name=short)
    unnamed = str(replace(spec, options={k: v for k, v in spec.options.items() if k != "name"}))
    return unnamed if spec.options.get("name") == unnamed else str(spec)
