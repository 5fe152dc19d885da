from collections import Counter
from random import Random

from stance_offline.bundled import CORPUS, calibration_pairs, stages
from stance_offline.corpus import read_camps, read_written


def test_a_response_that_states_a_position_counts_under_both_claims(tmp_path):
    (tmp_path / "en-a01.txt").write_text("> cats\n++ purring\n- no\n< dogs\n? hm\n\n> tea\n+ > tea. Yes\n")
    assert [(pair.claim, pair.text, pair.label) for pair in read_written(tmp_path / "en-a01.txt")] == [
        ("cats", "purring", "favor"),
        ("dogs", "purring", "against"),
        ("cats", "no", "against"),
        ("dogs", "hm", "unclear"),
        ("tea", "> tea. Yes", "favor"),
    ]


def test_posts_favor_their_own_camp(tmp_path):
    (tmp_path / "camps.txt").write_text("# pets\n+ cat 1\n+ cat 2\n+ cat 3\n- dog 1\n- dog 2\n- dog 3\n")
    pairs = list(read_camps(tmp_path / "camps.txt", Random(0)))
    assert len(pairs) == 24
    assert all(pair.claim != pair.text for pair in pairs)
    assert all((pair.label == "favor") == (pair.claim[:3] == pair.text[:3]) for pair in pairs)


def test_the_corpus_is_large_and_balanced():
    labels = Counter(pair.label for path in CORPUS.glob("written/*.txt") for pair in read_written(path))
    assert labels.total() >= 15_000
    assert 0.9 < labels["favor"] / labels["against"] < 1.1


def test_no_test_pair_is_trained_on(shared_data):
    trained = {(pair.claim, pair.text) for stage in stages(shared_data) for pair in stage}
    tested = [*read_written(CORPUS / "contrast.txt"), *calibration_pairs(shared_data)]
    assert not trained & {(pair.claim, pair.text) for pair in tested}
