"""Other libraries' games behind the game contract."""
