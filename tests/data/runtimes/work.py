"""Recursion, two methods of one name, and a constant of each type that marshal writes."""
import os

CONSTANTS = (None, True, False, ..., 1.5, 2j, 10**30, b"x", "é", "a" * 300, (1, (2,)))


class Square:
    def area(self):
        return sum(range(1000))


class Circle:
    def area(self):
        return sorted(range(1000), key=lambda n: n in {1, 2})[1:2]


def countdown(n):
    Square().area()
    return n and countdown(n - 1)


def ping(n):
    Circle().area()
    return n and pong(n - 1)


def pong(n):
    return n and ping(n - 1)


countdown(12)
ping(5)
if "FAIL" in os.environ:
    raise SystemExit(7)
