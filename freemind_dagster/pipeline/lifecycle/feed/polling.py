"""One poll of X. A page is counted, then stored, and only then does the cursor move: a kill loses nothing."""

import math
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from freemind_dagster.backends.x_api import BadRequest, Client, Page, Stopped
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.feed import FEWEST_RESULTS, MOST_RESULTS, SEARCH_REACH, Feed, Lapse, Stretch, now
from freemind_dagster.domain.progress import Say, counted
from freemind_dagster.pipeline.lifecycle.feed import pages
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import feed, forgotten, reviews
from freemind_dagster.storage.warehouse import feed as feed_tables
from freemind_dagster.storage.warehouse import staging

_MOST_WANTED = 10_000


class _OutOfTime(Exception):
    pass


@dataclass
class Polled:
    feed: Feed
    tally: Counter[str] = field(default_factory=Counter)
    """The `tweets`, `duplicates` and `rejected` rows that were imported, and the posts `checked` by a sync."""
    erased: set[str] = field(default_factory=set)
    """The journal says to erase them; `forgetting.finish` does it."""
    out_of_time: bool = False


def poll(settings: Settings, home: Home, say: Say, *, sync: bool = False, seconds: float = math.inf) -> Polled:
    """Import what is new. It needs the home's lock, and a warehouse level with the journal.

    No request starts after `seconds`. What stopped it is in the feed's `stop`.
    """
    with Client(settings, say, min(settings.patience, seconds / 4)) as client:
        return _Poll(settings, home, say, client, time.monotonic() + seconds).run(sync)


class _Poll:
    def __init__(self, settings: Settings, home: Home, say: Say, client: Client, deadline: float) -> None:
        self._home, self._say, self._client, self._deadline = home, say, client, deadline
        self._cap, self._feed, self._began = settings.x_daily_posts, feed.load(home.journal), now()
        self._result = Polled(self._feed)

    def run(self, sync: bool) -> Polled:
        state = self._feed
        for stretch in list(state.unread):
            if stretch.left_on and self._began.date() - stretch.left_on > SEARCH_REACH:
                self._close(stretch)
        stopped, state.polled_at, state.stop = state.stop, self._began, None
        self._save()
        try:
            if stopped and stopped.until:
                self._client.wait_until(stopped.until)
            self._read_all()
            if sync:
                self._sync()
                self._look_up_wanted()
        except Stopped as error:
            state.stop = error.stop
        except _OutOfTime:
            self._result.out_of_time = True
        self._save()
        pages.merge(self._home)
        return self._result

    def _read_all(self) -> None:
        left = list(self._feed.unread)
        self._search(self._feed.head, self._cap)
        for stretch in left:
            if stretch.left_on == now().date():
                self._search(stretch, self._cap)
            else:  # or catching up would leave nothing for the posts that today will bring
                with suppress(_CapReached):
                    self._search(stretch, self._cap // 2)
        self._look_up_wanted()

    def _search(self, stretch: Stretch, cap: int) -> None:
        """Page after page, with the same bounds. A token may expire, so an id says where to start again."""
        after_id, before_id, restarted = stretch.after_id, stretch.before_id, False
        tokens: list[str | None] = [None]
        while True:
            most = self._allowance(cap, FEWEST_RESULTS)
            try:
                page = self._client.search(most, after_id, before_id, tokens[-1])
            except BadRequest as refusal:
                if after_id and "since_id" in refusal.detail:
                    self._say("The last post read is too old for X to search from. Asking for all that it still has.")
                    after_id = stretch.after_id = None
                elif before_id and "until_id" in refusal.detail:
                    break
                elif tokens[-1] and not (restarted and before_id == stretch.before_id):
                    restarted = True
                else:
                    raise
                before_id, tokens = stretch.before_id, [None]
                continue
            self._take(page)
            if page.posts:
                self._want(reference.id for post in page.posts for reference in post.references)
                stretch = self._move_past(page, stretch)
            if not page.next_token:
                break
            self._save()
            if page.next_token in tokens:
                raise Stopped("down", "X serves the same page again and again. The next poll goes on from here.")
            tokens.append(page.next_token)
        self._close(stretch)
        self._save()

    def _move_past(self, page: Page, stretch: Stretch) -> Stretch:
        """Returns what is left of the stretch."""
        state = self._feed
        oldest, *_ = posts = sorted(page.posts, key=lambda post: int(post.id))
        if stretch is state.head:
            # A post older than the search's reach means that this machine's clock is wrong: trust X's.
            posted = posts[-1].created_at or self._began
            start = posted if self._began - posted > SEARCH_REACH else self._began
            state.head = Stretch(after_id=posts[-1].id, start=start)
            stretch.left_on = now().date()
            state.unread.insert(0, stretch)
        if stretch.before_id is None or int(oldest.id) < int(stretch.before_id):
            stretch.before_id, stretch.end = oldest.id, oldest.created_at or self._began
        return stretch

    def _close(self, stretch: Stretch) -> None:
        """All that X still has of it has been read. The rest is lost."""
        state, reach = self._feed, self._began - SEARCH_REACH
        end = min(stretch.end or reach, reach)
        if stretch.start is None or stretch.start < end:
            state.lost.append(Lapse(stretch.start, end))
        if stretch is state.head:
            stretch.start = self._began
        else:
            state.unread.remove(stretch)

    def _want(self, ids: Iterable[str]) -> None:
        self._feed.wanted = list(dict.fromkeys([*self._feed.wanted, *ids]))[-_MOST_WANTED:]

    def _look_up_wanted(self) -> None:
        """Each is asked for once. Its own parent is not: a thread may be of any length."""
        state = self._feed
        if not state.wanted:
            return
        with self._home.warehouse.read() as db:
            known = feed_tables.known_among(db, state.wanted)
        state.wanted = [one for one in state.wanted if one not in known]
        left = list(state.wanted)
        while left:
            most = self._allowance(self._cap, 1)
            asked, left = left[-most:], left[:-most]
            self._take(self._client.look_up(asked))
            state.wanted = [one for one in state.wanted if one not in asked]
            self._save()

    def _sync(self) -> None:
        """Ask for every fetched post again. If the cap cuts it short, the next sync goes on from there."""
        state = self._feed
        with self._home.warehouse.read() as db:
            left = feed_tables.fetched_before(db, state.sync_before_id)
        while left:
            most = self._allowance(self._cap, 1)
            asked, left = left[:most], left[most:]
            page = self._client.look_up(asked, whole=False)
            feed.add_reads(self._home.journal, now().date(), page.reads)
            self._note_edits(page)
            self._want(post.id for post in page.posts if post.id not in asked)
            self._erase(page.gone & set(asked))
            state.sync_before_id = asked[-1]
            self._result.tally["checked"] += len(asked)
            self._save()
        state.sync_before_id, state.synced_at = None, self._began

    def _allowance(self, cap: int, fewest: int) -> int:
        """How many posts the next request may ask for."""
        if time.monotonic() > self._deadline:
            raise _OutOfTime
        today = now().date()
        used = feed.reads(self._home.journal, today, today).posts
        if cap - used < fewest:
            raise _CapReached(used, cap)
        return min(cap - used, MOST_RESULTS)

    def _take(self, page: Page) -> None:
        feed.add_reads(self._home.journal, now().date(), page.reads)
        if page.errors:
            self._say(
                f"X left out {counted(len(page.errors), 'item')}: deleted, protected or unknown posts or authors."
            )
        if not page.posts:
            return
        latest = {post.id for post in page.posts if post.id not in post.versions[:-1]}
        with self._home.warehouse.read() as db:
            new = latest - feed_tables.fetched_among(db, latest)
        try:
            entry = pages.store(self._home, page.only(new)) if new else None
        except InputError as error:
            raise Stopped("refused", f"X sent a page that can't be read: {error}") from error
        if entry:
            with self._home.warehouse.read() as db:
                loaded = staging.loaded_imports(db)[entry.id]
            self._result.tally.update({name: loaded[name] for name in ("tweets", "duplicates", "rejected")})
        self._note_edits(page)

    def _note_edits(self, page: Page) -> None:
        """An edit is a new post. It replaces the earlier versions, and takes over what a person decided of them."""
        if not (edited := [post for post in page.posts if len(post.versions) > 1]):
            return
        with self._home.warehouse.read() as db:
            outdated = feed_tables.fetched_among(db, [one for post in edited for one in post.versions[:-1]])
        with reviews.ledger(self._home.journal, exclusive=True) as ledger:
            for *earlier, latest in (post.versions for post in edited):
                decided = [review for one in earlier if one in outdated for review in ledger.history(one)]
                for review in () if ledger.history(latest) else decided:
                    ledger.add(latest, review.labels, review.reviewer, review.source, review.note, review.declared)
        self._want(post.versions[-1] for post in edited if post.id != post.versions[-1])
        self._erase(outdated)

    def _erase(self, ids: set[str]) -> None:
        if ids:
            forgotten.add(self._home.journal, tweet_ids=ids)
            self._result.erased |= ids

    def _save(self) -> None:
        feed.save(self._home.journal, self._feed)


class _CapReached(Stopped):
    def __init__(self, used: int, cap: int) -> None:
        super().__init__(
            "cap",
            f"The daily cap is reached: {used:,} of {cap:,} posts read, and a search takes {FEWEST_RESULTS} or more. "
            "Raise x_daily_posts, or wait for midnight UTC.",
        )
