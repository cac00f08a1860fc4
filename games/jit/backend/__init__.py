"""Teaches Numba about games, states and bitboards. Nothing else touches Numba.

A game becomes a type without data: its attributes are constants and its methods are inlined, so
each kernel is specialised for one game and one choice of options.
"""
