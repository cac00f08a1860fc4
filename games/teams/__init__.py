"""Team games on a plane, with the rules of the multi-agent particle environments in mpe2."""
