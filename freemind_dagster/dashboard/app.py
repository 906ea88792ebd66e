"""The script that Streamlit runs."""

from freemind_dagster.dashboard import shell

shell.main()
