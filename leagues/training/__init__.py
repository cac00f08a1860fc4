"""Training leagues: learners, their snapshots, who meets whom, and how they rate."""
