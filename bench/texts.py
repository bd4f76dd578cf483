"""What the benchmarks say to the model. No setting or prompt of the product was tuned on these."""

import random
from collections.abc import Callable, Sequence

from bench.tabs import Turns

Count = Callable[[str], int]

ENGLISH = (
    "The ferry to the outer islands leaves at six, unless the wind has turned north.",
    "Behind the customs house a baker sells rye loaves that keep for a fortnight.",
    "Most of the old warehouses have become workshops for boat builders and potters.",
    "In autumn the geese rest on the salt meadows before they cross the sound.",
    "The lighthouse was built from granite that came ashore as ballast.",
    "A narrow railway once carried peat from the moor down to the brickworks.",
    "Children learn to row here before they learn to ride a bicycle.",
    "The library keeps the logbooks of every pilot since the great flood.",
    "On market days the square smells of smoked eel, wet rope and coffee.",
    "Nobody remembers who planted the pear trees along the dyke.",
    "The tide mill still turns, though now it only lights the museum.",
    "Winter guests come for the storms and stay for the soup.",
)
JAPANESE = (
    "離島へ向かう船は、風が北に変わらなければ六時に出ます。",
    "税関の裏のパン屋では、日持ちのする黒パンを売っています。",
    "古い倉庫の多くは、今では職人の工房になりました。",
    "秋になると、渡り鳥が海辺の草地で羽を休めます。",
    "灯台は、船が運んできた石で建てられました。",
    "この町の子どもは、自転車より先に舟を覚えます。",
    "市の立つ日には、広場に魚とコーヒーの香りが漂います。",
    "堤防の梨の木を誰が植えたのか、もう誰も知りません。",
)
TYPED = {
    "English": (
        "I am going to spend a week there with my father, who walks slowly but likes to see how "
        "things are made, so which two places should we visit first, and what should we bring "
        "along in case it rains?",
        "My neighbour says that the town is dull after the summer and that most of the shops stay "
        "shut until spring, but I would still like to go in November, so what could I do there on "
        "a dark evening?",
        "We have to give a short talk at school about a place by the sea, and I chose this one "
        "because my aunt lives nearby, so please tell me the three facts that my class would find "
        "the most surprising.",
    ),
    "Japanese": (
        "来週、父と一緒にその町へ行きます。最初にどこを見ればいいですか。",
        "十一月の暗い夜には、何をして過ごせるのか教えてください。",
        "学校で海辺の町について発表します。面白い話を三つください。",
    ),
}
STORY = "Write a very long story, in English, about the people of this town."

_QUESTIONS = (
    "What else is there to see?",
    "Tell me more about the town.",
    "How do people live there?",
    "What would a visitor notice first?",
)
_FRAME_TOKENS = 10  # what the chat template adds to a turn


def passage(count: Count, tokens: int, sentences: Sequence[str], seed: object) -> str:
    """Close to so many tokens. Each seed begins differently, so that no cache holds the text."""
    chance = random.Random(str(seed))
    text = f"{chance.randrange(100, 1000)}."
    while count(text) < tokens:
        text += f" {chance.choice(sentences)}"
    while count(text) > tokens:
        text = text[:-3]
    return text


def turn(seed: object) -> tuple[str, str]:
    chance = random.Random(str(seed))
    question = f"{chance.randrange(100, 1000)}. {chance.choice(_QUESTIONS)}"
    return question, " ".join(chance.sample(ENGLISH, 2))


def history(count: Count, tokens: int, seed: object) -> Turns:
    """As many turns as fit into so many tokens."""
    turns: list[tuple[str, str]] = []
    while True:
        following = turn((seed, len(turns)))
        tokens -= sum(map(count, following)) + _FRAME_TOKENS
        if tokens < 0:
            return turns
        turns.append(following)
