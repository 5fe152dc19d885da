from collections import Counter

from stance_offline.bundled import CORPUS, all_camps, calibration_pairs, training_pairs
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


def test_posts_are_sorted_by_subject_and_camp(tmp_path):
    (tmp_path / "camps.txt").write_text("# pets\n+ cats\n- dogs\n+ purr\n\n# drinks\n- tea\n+ coffee\n")
    assert list(read_camps(tmp_path / "camps.txt")) == [(["cats", "purr"], ["dogs"]), (["coffee"], ["tea"])]


def test_the_corpus_is_large_and_balanced():
    labels = Counter(pair.label for path in CORPUS.glob("written/*.txt") for pair in read_written(path))
    assert labels.total() >= 15_000
    assert 0.9 < labels["favor"] / labels["against"] < 1.1


def test_no_test_pair_is_trained_on(shared_data):
    trained = {(pair.claim, pair.text) for seed in range(3) for pair in training_pairs(shared_data, seed)}
    tested = [*read_written(CORPUS / "contrast.txt"), *calibration_pairs(shared_data)]
    assert not trained & {(pair.claim, pair.text) for pair in tested}
    posts = {post for subject in all_camps() for camp in subject for post in camp}
    assert not posts & {text for pair in tested for text in (pair.claim, pair.text)}
