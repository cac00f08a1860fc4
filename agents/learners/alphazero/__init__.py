"""AlphaZero. `settings` and `agent` import torch only when they must."""
