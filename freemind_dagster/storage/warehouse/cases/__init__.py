"""The SQL of cases: what each tweet says of harm, which tweets make a case, and its priority."""
