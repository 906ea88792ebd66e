"""Statistics, evaluation, briefs and exports."""
