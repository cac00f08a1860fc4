"""The functions that the commands call, and that `arena` exports."""
