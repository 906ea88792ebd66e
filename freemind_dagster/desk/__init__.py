"""What the support team answers first: triage, incidents and alerts."""
