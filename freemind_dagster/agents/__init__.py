"""Agents A1 to A5 behind one labeller interface."""
