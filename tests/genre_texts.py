"""Seeded articles in three styles, made from a few model-written sentence patterns."""

import random

import esknn

NOUNS = ["学校", "機械", "会社", "道路", "手紙", "電車", "病院", "公園", "時計", "野菜", "写真", "家族"]
PATTERNS = {
    "talk": [
        "えー、{}のことはですね、{}で聞いたんですよ。",
        "はい、私は{}がとても好きですし、{}にも行きます。",
        "あの、その{}は本当に大きいですよね、{}と同じですか。",
    ],
    "story": [
        "彼は古い{}をじっと見つめ、やがて{}へ歩き出した。",
        "{}は暗く、冷たい風が{}を静かに揺らしていた。",
        "しかし彼女は{}を思い出せず、{}の前で泣いた。",
    ],
    "manual": [
        "前記{}は、第1の{}および制御装置を備える。",
        "{}管理装置の出力信号は、{}記録部に入力される。",
        "図2は、{}検出回路と{}表示部との構成を示す。",
    ],
}


def text(genre, chance, sentences=20, other=None, share=0.0):
    """`share` of the sentences come from the genre `other`."""
    styles = (other if chance.random() < share else genre for _ in range(sentences))
    return "".join(chance.choice(PATTERNS[style]).format(*chance.sample(NOUNS, 2)) for style in styles)


def articles(count, seed=0, genres=tuple(PATTERNS)):
    chance = random.Random(seed)
    return [
        esknn.Article(f"{seed}-{number:04}", "", text(genre, chance), [genre])
        for number in range(count)
        for genre in [genres[number % len(genres)]]
    ]
