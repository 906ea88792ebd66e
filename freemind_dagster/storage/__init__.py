"""Tables, SQL, migrations, the journal and publishing."""
