"""Why customers write: a label week by week, what is rising, and the recurring tweets that fit none of its values."""
