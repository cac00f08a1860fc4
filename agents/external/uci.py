"""The host of a UCI engine."""

import asyncio
import logging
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
_LARGEST = 2**62


class _Timed(chess.engine.UciProtocol):
    """Notes when the engine's turn starts and ends, and holds only so much of a flood."""

    sent = received = 0.0
    reply = ""

    def send_line(self, line: str) -> None:
        if line.startswith("go"):
            self.sent = time.perf_counter()
        super().send_line(line)

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self.received = time.perf_counter()
        for line in data.splitlines(keepends=True):  # The library's own splitting is quadratic.
            super().pipe_data_received(fd, line)
        del self.buffer[fd][_LONGEST_LINE:]

    def line_received(self, line: str) -> None:
        if line.lstrip().startswith("bestmove"):
            self.reply = line


class _Host:
    def __init__(self, engine: _Timed) -> None:
        self._engine, self._board = engine, chess.Board()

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
        """Here, and not with the first move as the library would, so that no clock counts it."""
        self._board, self._engine.first_game = bridge.read_fen(game.start), False
        self._engine.send_line("ucinewgame")
        await self._engine.ping()

    async def think(self, request: Think) -> Answer | Failure:
        board, engine = self._board, self._engine
        for action in request.history[len(board.move_stack) :]:
            board.push(bridge.move_of(board, action))
        wanted, engine.reply = chess.engine.Info.BASIC | chess.engine.Info.SCORE, ""
        try:
            played = await engine.play(board, _limit(request, board.turn), info=wanted)
        except chess.engine.EngineTerminatedError:
            raise
        except chess.engine.EngineError:
            played = chess.engine.PlayResult(None, None)
        if not played.move:
            return Failure(f"illegal move {''.join(engine.reply.split()[1:2])!r:.40}")
        depth, nodes = played.info.get("depth", 0), played.info.get("nodes", 0)
        return Answer(
            bridge.action_of(board, played.move),
            max(0.0, engine.received - engine.sent),
            _score(played.info.get("score")),
            max(0, min(depth, 1000)),
            max(0, min(nodes, _LARGEST)),
        )


def _limit(request: Think, turn: chess.Color) -> chess.engine.Limit:
    clock, limit = request.clock, {"time": request.seconds}
    if clock:
        white, black = (clock.own, clock.other) if turn else (clock.other, clock.own)
        limit |= {"white_clock": white, "black_clock": black}
        limit |= {"white_inc": clock.increment, "black_inc": clock.increment}
        limit |= {"remaining_moves": clock.moves_to_go or None}
    return chess.engine.Limit(depth=request.depth, nodes=request.nodes, **limit)  # type: ignore[arg-type]


def _score(score: chess.engine.PovScore | None) -> float:
    if score is None:
        return float("nan")
    bound = centipawns.MATE if score.is_mate() else centipawns.LIMIT
    return max(-bound, min(score.relative.score(mate_score=centipawns.MATE), bound))


def serve(connection: Connection) -> None:
    logging.disable()  # The library would log each odd line of a flood.
    asyncio.run(_serve(connection))


async def _serve(connection: Connection) -> None:
    launch: Launch = connection.recv()
    try:
        _, engine = await _Timed.popen(launch.command, cwd=launch.folder, stderr=subprocess.DEVNULL)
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
