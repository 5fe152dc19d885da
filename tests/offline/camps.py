"""A small debate between two camps, in which one word gives each quote's stance away."""

from random import Random

from stream_stance.roster import Leader
from tests.builders import quote, repost
from tests.offline.checkpoints import FILLER

# Leaders 0 to 5 are one camp and 6 to 11 the other. The last of each is a news account.
LEADERS = [
    Leader(f"l{n}", f"<b>L{n}</b>", "" if n % 6 == 5 else f"P{n // 6}", "news" if n % 6 == 5 else "political")
    for n in range(12)
]


def debate(followers=120):
    random, events = Random(0), []

    def words():
        return " ".join(random.choices(FILLER, k=6))

    claims = [[words() for _ in range(4)] for _ in LEADERS]
    for follower in range(followers):
        name, camp = f"fan{follower}", follower % 2
        for leader in [*random.sample(range(5), 3), *[5] * (random.random() < 0.6)]:
            events += [repost(f"r{name}-{leader}-{n}", name, f"l{6 * camp + leader}") for n in range(3)]
        own, other = (random.sample(range(6 * side, 6 * side + 6), 3) for side in (camp, 1 - camp))
        for leader in own + other[:2]:
            post, word = random.randrange(4), "giusto" if leader in own else "falso"
            texts = {"text": f"@fan7 {word} {words()}", "ref_text": claims[leader][post]}
            events.append(quote(f"q{name}-{leader}", name, f"l{leader}", ref_id=f"{leader}-{post}", **texts))
    return events


def write_roster(path, *, entities=True):
    rows = [f"{one.id},{one.name},{one.kind},{one.entity * entities}" for one in LEADERS]
    path.write_text("\n".join([f"id,name,kind,{'entity' if entities else 'note'}", *rows]))
    return path
