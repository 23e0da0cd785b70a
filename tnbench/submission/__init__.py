"""Putting rows on a leaderboard, and checking the rows that others put there."""


class Refused(Exception):
    """A row does not belong on the leaderboard. The message says why, and the other rows go on."""
