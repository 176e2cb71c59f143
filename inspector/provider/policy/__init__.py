"""The rules of a turn. State and an event go in; state, work to do and the reason come out.

Nothing here does I/O, starts a thread or reads a clock.
"""
