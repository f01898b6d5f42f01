"""Finding near-identical articles with different categories."""

import json
import random
from dataclasses import replace
from itertools import pairwise

import pytest

import esknn
from esknn import Article
from scripts.benchmarks.auditing import copies_of, edited, shared_text


def audit_of(articles, **options):
    with esknn.open("audited") as archive:
        archive.index(articles, analyzer="bigram")
        return archive.audit(**options)


def ids_in(audit):
    return {frozenset((first.id, second.id)) for _, first, second in audit.pairs}


def test_exactly_the_planted_copies_are_found(location, sample):
    copies = list(copies_of(sample, 0.2))
    with esknn.open(location) as archive:
        archive.index([*sample, *(replace(article, id=f"same-{article.id}") for article in sample[:9])])
        assert archive.audit().pairs == []
        archive.index(copies)
        audit = archive.audit()
    assert ids_in(audit) == {frozenset((copy.id, copy.id.removeprefix("copy-"))) for copy in copies}
    assert all(shared_text(first.text, second.text) > 0.8 for _, first, second in audit.pairs)


def test_similarities_are_exact_and_nearly_every_pair_is_found():
    chance, articles = random.Random(0), []
    for number in range(200):
        text = "".join(chr(chance.randrange(0x4E00, 0x5000)) for _ in range(chance.randint(20, 300)))
        copy = text
        for _ in range(chance.randint(1, 5)):
            copy = edited(copy, chance)
        articles += [
            Article(f"{number}a", body=text, categories="甲"),
            Article(f"{number}b", body=copy, categories="乙"),
        ]

    def dice(*pair):
        first, second = (set(pairwise(f" {article.body}")) for article in pair)
        return 2 * len(first & second) / (len(first) + len(second))

    audit = audit_of(articles)
    assert [pair.similarity for pair in audit.pairs] == [round(dice(*pair[1:]), 3) for pair in audit.pairs]
    expected = sum(dice(*pair) >= 0.75 for pair in zip(articles[::2], articles[1::2], strict=True))
    assert 0.98 * expected <= len(audit.pairs) <= expected < 200


def test_width_case_punctuation_and_the_order_of_categories_do_not_count():
    audit = audit_of(
        [
            Article("a", body="ＡＩで、需要を予測する。", categories=["甲", "乙"]),
            Article("b", body="aiで需要を予測する", categories=["乙", "甲"]),
            Article("c", "AIで需要を予測する！", categories=["甲", "丙"]),
            Article("d", body="！？", categories="甲"),
            Article("e", body="……", categories="乙"),
        ],
        similarity=1,
    )
    assert ids_in(audit) == {frozenset("ac"), frozenset("bc")}
    assert audit.mix_ups == [(("丙", "乙"), 2)]


def test_a_stock_text_gives_one_pair_for_each_dissent():
    stock = [
        Article(f"s{number:04}", body="来客数が減少している。", categories="甲") for number in range(3000)
    ]
    assert ids_in(audit_of([*stock, replace(stock[0], id="odd", categories="乙")])) == {
        frozenset(("s0000", "odd"))
    }


def test_texts_with_no_letters_give_no_pairs():
    assert audit_of([Article(body="！", categories="甲"), Article(body="？", categories="乙")]).pairs == []


def test_the_command_writes_json_or_tables(cli, sample):
    audit_of([*sample[:5], replace(sample[0], id="copy", categories="[red]誤")])
    report = json.loads(cli("audit", "--archive", "audited").stdout)
    [pair] = report["pairs"]
    assert (report["articles"], {article["id"] for article in pair["articles"]}) == (
        6,
        {"copy", sample[0].id},
    )
    assert cli("audit", "--archive", "audited", "--format", "table").stdout.count("[red]誤") >= 2
    assert "between 0.6 and 1" in cli("audit", "--archive", "audited", "--similarity", 80).stderr


def test_nearly_all_copies_are_found_in_a_real_corpus(data):
    articles = list(esknn.read(data / "jser" / "train.jsonl.gz"))
    copies = list(copies_of(articles, 0.02))
    found = {id for pair in ids_in(audit_of(articles + copies)) for id in pair}
    assert sum(copy.id in found for copy in copies) == pytest.approx(len(copies), rel=0.05)
