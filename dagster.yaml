# For a plain `dagster dev -w workspace.yaml`. `freemind ui` writes its own, in the home.
telemetry:
  enabled: false
