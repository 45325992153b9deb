"""The views of a period of the history: as text, JSON, CSV and a page."""
