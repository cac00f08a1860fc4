"""Real-time games on a 10x10 screen: five with the rules of the MinAtar benchmark, and Pong."""
