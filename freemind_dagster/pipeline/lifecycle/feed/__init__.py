"""Tweets from X's API: polls, the sources that their pages become, and how the feed is doing."""
