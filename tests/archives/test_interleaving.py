"""Two histories of a region's verdicts become one."""

from hypothesis import given
from hypothesis import strategies as st

from benthoscope_gateway.archives.merging.verdicts import interleaved


@given(st.lists(st.tuples(st.sampled_from(["ours", "theirs", "both"]), st.integers(0, 9))))
def test_each_history_keeps_its_order_whatever_the_clocks_say(verdicts):
    ours, theirs = (
        [key for key, (side, _) in enumerate(verdicts) if side != other]
        for other in ("theirs", "ours")
    )
    merged = list(interleaved(ours, theirs, lambda key: verdicts[key][1]))
    assert sorted(merged) == list(range(len(verdicts)))
    assert [key for key in merged if key in ours] == ours
    assert [key for key in merged if key in theirs] == theirs


def test_between_the_histories_the_earlier_verdict_comes_first():
    assert list(interleaved([1, 3, 6], [1, 2, 4, 5], lambda key: key)) == [1, 2, 3, 4, 5, 6]
