"""The program that inspects a host. It uses only the standard library, and runs on Python 2.7 and 3.

It writes only to a private directory for the package manager, which it then removes. It reports what it sees, and
the controller judges that. Its source is sent on a command line, so it must never be given a secret. Only
`files.read_secret` returns one.
"""
