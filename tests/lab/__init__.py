"""Real servers and hosts to test against, and stand-ins for the few that cannot be had."""
