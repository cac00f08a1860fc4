"""Small rules that vary `uct`. Without any, it is handed None, and compiles as if they were not."""
