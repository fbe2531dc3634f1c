"""The program that looks at a host: standard library only, valid in Python 2.7 and 3.

It writes nothing but the private folder in which the package manager is asked, and removes that.

It reports what it sees and leaves the judging to the controller. Its source travels on a command line, so it may be
given no secret; `files.read_secret` is the only function that returns one.
"""
