"""`make known-issues`: keep the table of known_issues up to date."""
