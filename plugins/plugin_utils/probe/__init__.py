"""The program that looks at a host: standard library only, valid in Python 2.7 and 3, and it writes nothing.

It reports what it sees and leaves the judging to the controller. Its source travels on a command line, so it may be
given no secret; `files.read_secret` is the only function that returns one.
"""
