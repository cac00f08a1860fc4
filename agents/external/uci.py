"""The host of a UCI engine.

python-chess starts it and checks its options. Moves are asked for directly, because the library's
`play` rebuilds the game's text and reads all of an engine's chatter, at 0.6 ms a move.
"""

import asyncio
import logging
import re
import subprocess
import time
from multiprocessing.connection import Connection

import chess
import chess.engine

from arena.agents.external.messages import Answer, Launch, NewGame, Think
from arena.agents.external.remote import Failure
from arena.games import centipawns
from arena.games.chess import bridge
from arena.games.errors import unknown

_LONGEST_LINE = 1 << 20
_FIGURE = re.compile(r" (depth|nodes|cp|mate) ([-+]?\d{1,15})\b")
_SIDE_NOTE = re.compile(r" multipv (?!1\b)| (lower|upper)bound\b")
"""The score of another move, or a mere bound from a search that was broken off."""


class _Engine(chess.engine.UciProtocol):
    reply: "asyncio.Future[str] | None" = None
    scored = ""
    """The latest line with an exact score."""
    received = 0.0

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self.received = time.perf_counter()
        for line in data.splitlines(keepends=True):  # The library's own splitting is quadratic.
            super().pipe_data_received(fd, line)
        del self.buffer[fd][_LONGEST_LINE:]

    def line_received(self, line: str) -> None:
        if self.reply and not self.reply.done() and line.lstrip().startswith("bestmove"):
            self.reply.set_result(line)
        elif " score " in line:
            figures = " ".join(line.split()).partition(" string ")[0]
            if " score " in figures and not _SIDE_NOTE.search(figures):
                self.scored = figures

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self.reply and not self.reply.done():
            self.reply.set_exception(chess.engine.EngineTerminatedError())


class _Host:
    def __init__(self, engine: _Engine) -> None:
        self._engine, self._board = engine, chess.Board()
        self._position = ""

    async def configure(self, options: dict[str, str]) -> None:
        await self._engine.initialize()
        values = dict(options)
        for name, value in options.items():
            if name not in self._engine.options:
                raise chess.engine.EngineError(unknown("option", name, self._engine.options))
            if self._engine.options[name].type == "check":
                values[name] = value.lower()
                if values[name] not in ("true", "false"):
                    raise chess.engine.EngineError(f"{name} must be true or false, not {value!r}")
        await self._engine.configure(values)
        await self._engine.ping()

    async def begin(self, game: NewGame) -> None:
        self._board = bridge.read_fen(game.start)
        fen = self._board.fen()
        self._position = "position " + ("startpos" if fen == chess.STARTING_FEN else f"fen {fen}")
        self._engine.send_line("ucinewgame")
        await self._engine.ping()

    async def think(self, request: Think) -> Answer | Failure:
        board, engine = self._board, self._engine
        for action in request.history[len(board.move_stack) :]:
            self._position += (
                " moves" * (not board.move_stack) + f" {(move := bridge.move_of(board, action))}"
            )
            board.push(move)
        if engine.returncode.done():
            raise chess.engine.EngineTerminatedError
        engine.reply, engine.scored = engine.loop.create_future(), ""
        commands, sent = f"{self._position}\n{_go(request, board.turn)}", time.perf_counter()
        engine.send_line(commands)
        word = "".join((await engine.reply).split()[1:2])
        try:
            move = board.parse_uci(word.lower())
        except ValueError:
            move = chess.Move.null()
        if not move:
            return Failure(f"illegal move {word!r:.40}")
        figures = {name: int(number) for name, number in _FIGURE.findall(engine.scored)}
        effort = max(0, min(figures.get("depth", 0), 1000)), max(0, figures.get("nodes", 0))
        return Answer(
            bridge.action_of(board, move), engine.received - sent, _score(figures), *effort
        )


def _go(request: Think, turn: chess.Color) -> str:
    times, counts = {"movetime": request.seconds}, {"depth": request.depth, "nodes": request.nodes}
    if clock := request.clock:
        white, black = (clock.own, clock.other) if turn else (clock.other, clock.own)
        times |= {"wtime": white or 1e-3, "btime": black or 1e-3}
        times |= {"winc": clock.increment, "binc": clock.increment}
        counts = {"movestogo": clock.moves_to_go, **counts}
    limits = {
        name: seconds and max(1, int(1000 * seconds)) for name, seconds in times.items()
    } | counts
    return " ".join(["go", *(f"{name} {value}" for name, value in limits.items() if value)])


def _score(figures: dict[str, int]) -> float:
    if (mate := figures.get("mate")) is not None:
        return (1 if mate > 0 else -1) * (centipawns.MATE - min(abs(mate), 10_000))
    if (score := figures.get("cp")) is not None:
        return max(-centipawns.LIMIT, min(score, centipawns.LIMIT))
    return float("nan")


def serve(connection: Connection) -> None:
    logging.disable()  # The library would log each odd line of a flood.
    asyncio.run(_serve(connection))


async def _serve(connection: Connection) -> None:
    launch: Launch = connection.recv()
    try:
        _, engine = await _Engine.popen(
            launch.command, cwd=launch.folder, stderr=subprocess.DEVNULL
        )
        host = _Host(engine)
        await host.configure(launch.options)
        connection.send(None)
        while True:
            request = connection.recv()
            handle = host.begin if isinstance(request, NewGame) else host.think
            connection.send(await handle(request))
    except chess.engine.EngineTerminatedError:
        connection.send(Failure(f"exit: the engine ended (exit status {await engine.returncode})"))
    except (chess.engine.EngineError, OSError) as error:
        connection.send(Failure(f"crash: {error!s:.300}"))
