"""The tracebacks of bots that have forfeited, of which each is shown once."""

import logging

from arena.agents.agent import ForfeitError
from arena.games.errors import safe
from arena.games.tracebacks import RemoteError, Trace


class Crashes(dict[tuple[str, str], Trace]):
    """By the bot's name and the line that raised."""

    @classmethod
    def of(cls, name: str, forfeit: ForfeitError) -> "Crashes":
        if isinstance(cause := forfeit.__cause__, RemoteError):
            return cls({(name, cause.trace.place): cause.trace})
        return cls()

    def tell(self, others: "Crashes") -> None:
        """Log those that are new, and take them in."""
        for (name, place), trace in others.items():
            if (name, place) not in self:
                self[name, place] = trace
                logging.getLogger("arena").warning("%s", safe(f"The bot {name} failed.\n{trace}"))
