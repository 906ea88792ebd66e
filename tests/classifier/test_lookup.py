import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.classifier.features import BUCKETS
from freemind_dagster.classifier.lookup import Lookup

ANY_BUCKET = st.sampled_from([0, 1, 2, 77, 2**20, BUCKETS - 2, BUCKETS - 1])


@given(st.sets(ANY_BUCKET), st.lists(ANY_BUCKET, min_size=1, max_size=8), st.sampled_from([1, 300_000]))
def test_few_or_many_buckets_get_their_place_among_the_known_ones(known, asked, times):
    places = {bucket: place for place, bucket in enumerate(sorted(known), start=1)}
    found = Lookup(np.array(sorted(known), np.int64)).places(np.tile(np.array(asked, np.int32), times))
    assert np.array_equal(found, np.tile([places.get(bucket, 0) for bucket in asked], times))
