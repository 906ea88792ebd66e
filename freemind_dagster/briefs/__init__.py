"""Briefs, in four stages: extract, validate, synthesise, share."""
