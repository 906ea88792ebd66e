from freemind_dagster.cli.main import main

main()
