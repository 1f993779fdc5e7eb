"""Scores and statistics. `Grid.of` lines up a DataFrame of runs; the rest turn it into tables."""
