"""Options that several learners take, each with one meaning and range."""

from typing import Annotated

from arena.games.specs import Option

Discount = Annotated[float, Option("For each of a seat's decisions", 0, 1)]
Epsilon = Annotated[float, Option("The chance of a random move", 0, 1)]
Nstep = Annotated[int, Option("Decisions whose rewards a return sums", 1, 1000)]
TeamSpirit = Annotated[float, Option("0 learns from own rewards, 1 the team's", 0, 1)]
Width = Annotated[int, Option("Features of a layer", 4, 4096)]
Norm = Annotated[bool, Option("Layer normalisation")]
Recurrent = Annotated[bool, Option("Remember what has been seen, in a GRU")]
Unroll = Annotated[int, Option("Decisions in a row that it learns from", 1, 1000)]
Rate = Annotated[float, Option("The learning rate at the start", 0, 10**6)]
Steady = Annotated[int, Option("Steps before it starts to fall", 1, 10**12)]
Games = Annotated[int, Option("Games played at once", 1, 16_384)]
Rollout = Annotated[int, Option("Steps in each, between updates", 1, 10_000)]
Replay = Annotated[int, Option("Decisions kept to learn from", 8, 10**10)]
Warmup = Annotated[int, Option("Decisions before the first update", 0, 10**10)]
Batch = Annotated[int, Option("Decisions in an update", 1, 65_536)]
Reuse = Annotated[float, Option("Times a decision is learnt from", 0.01, 4096)]
State = Annotated[bool, Option("Whether the critic reads the environment's state()")]
