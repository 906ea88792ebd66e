"""Taking what is forgotten out of the stored rows and out of the tables."""
