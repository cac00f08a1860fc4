"""Chess. python-chess is under the GPL, so `bridge` is imported only when it is needed."""
