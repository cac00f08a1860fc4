"""Two bots for any game. Try: arena tournament connect_four examples/my_bot.py:Careful random"""


class Middle:
    """Plays the middle one of its legal actions."""

    def act(self, view):
        return view.legal_actions[len(view.legal_actions) // 2]


class Careful:
    """Plays the move that does best in random playouts."""

    def __init__(self, playouts=10):
        self.playouts = playouts

    def act(self, view):
        return max(view.legal_actions, key=lambda action: self.value(view, action))

    def value(self, view, action):
        total = 0
        for _ in range(self.playouts):
            world = view.sample()
            world.play(action)
            while not world.is_over:
                world.play(view.rng.choice(world.legal_actions))
            total += world.returns[view.seat]
        return total
