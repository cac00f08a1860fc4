"""A run's results file, from which games can also be taken back."""

from arena.games.batch import Ints
from arena.leagues.store import Store


class LeagueStore(Store):
    def withdraw(self, games: Ints, entrants: list[int]) -> None:
        """These games, by id, and what is known of these entrants' files."""
        with self._transaction():
            self._db.executemany("DELETE FROM games WHERE id = ?", games[:, None].tolist())
            self._db.executemany("DELETE FROM files WHERE entrant = ?", zip(entrants))
