"""Stored results, shaped for people. The pages, the JSON API and the report all read them from here."""
