"""The script that Streamlit runs. Beside a folder named `pages`, Streamlit would serve that folder's files itself."""

from freemind_dagster.dashboard import shell

shell.main()
