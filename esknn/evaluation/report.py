"""An evaluation as one HTML page that needs no other file and runs no script."""

import datetime
from collections.abc import Iterator
from html import escape
from importlib.resources import files

from esknn.evaluation import tables
from esknn.evaluation.genre_plots import genre_plots
from esknn.evaluation.plots import COLOURS, Series, legend, plot
from esknn.evaluation.results import Evaluation
from esknn.evaluation.tables import Table

_CONFUSIONS_SHOWN = 10

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>esknn evaluation</title>
<style>{style}</style>
<header>
<h1>Evaluation</h1>
<p class="note">esknn · {location} · {date}</p>
{remarks}
</header>
<main>{sections}</main>
</html>
"""


def render(evaluation: Evaluation) -> str:
    return _PAGE.format(
        style=files("esknn.evaluation").joinpath("report.css").read_text("utf-8"),
        location=escape(evaluation.archive["location"]),
        date=datetime.date.today(),
        remarks="".join(f"<p>{escape(line)}</p>" for line in tables.remarks(evaluation)),
        sections="\n".join(_sections(evaluation)),
    )


def _sections(evaluation: Evaluation) -> Iterator[str]:
    best = next(iter(evaluation.methods))
    yield f'<div class="cards">{"".join(_cards(evaluation))}</div>'
    yield _table_section(tables.overview(evaluation), "wide")
    if evaluation.shares is not None:
        yield _section("Shares of the parts of speech", genre_plots(evaluation, evaluation.shares), "wide")
    yield _table_section(tables.by_size(evaluation))
    yield (
        _by_k(evaluation)
        if evaluation.r_precision_by_k
        else _table_section(tables.macro_averages(evaluation))
    )
    yield _coverage(evaluation)
    yield _table_section(tables.already_in_archive(evaluation), "wide")
    confusions = tables.confusions(evaluation, best, _CONFUSIONS_SHOWN, with_examples=True)
    yield _table_section(confusions, "wide confusions")
    folded = (
        f'<details class="c{colour % COLOURS}"{" open" if name == best else ""}><summary>{escape(name)} '
        f'<span class="note">mean precision {scores.macro_precision:.1f}, recall {scores.macro_recall:.1f}, '
        f"F1 {scores.macro_f1:.1f} over {len(scores.categories):,} categories</span></summary>"
        f"{_table(tables.categories(evaluation, name), bars=True)}</details>"
        for colour, (name, scores) in enumerate(evaluation.methods.items())
    )
    yield _section("Categories", "".join(folded), "wide")


def _cards(evaluation: Evaluation) -> Iterator[str]:
    for colour, (name, scores) in enumerate(evaluation.methods.items()):
        yield (
            f'<div class="card c{colour % COLOURS}"><h2>{escape(name)}</h2>'
            f"<p><strong>{scores.r_precision:.1f}</strong> R-precision</p>"
            f'<p class="note">micro-F1 {scores.micro_f1:.1f} · macro-F1 {scores.macro_f1:.1f}</p></div>'
        )


def _coverage(evaluation: Evaluation) -> str:
    series = [
        # The first point's articles may all tie, and then any share of them is as precise.
        Series(name, colour, [(0, points[0][1]), *points], points[-1:])
        for colour, (name, scores) in enumerate(evaluation.methods.items())
        if (points := [(point.coverage, point.precision) for point in scores.coverage])
    ]
    drawn = legend(series) + plot(series, "coverage: the most confident articles, %", "precision, %")
    hindsight, promises = tables.coverage(evaluation), tables.promises(evaluation)
    beside = _table(hindsight) + (f"<h3>{promises.title}</h3>{_table(promises)}" if promises.rows else "")
    return _section(
        hindsight.title, f'<div class="panels"><div>{drawn}</div><div>{beside}</div></div>', "wide"
    )


def _by_k(evaluation: Evaluation) -> str:
    points = [(float(k), figure) for k, figure in evaluation.r_precision_by_k.items()]
    drawn = plot([Series("knn", list(evaluation.methods).index("knn"), points, points)], "k", "R-precision")
    used, best = evaluation.methods["knn"].settings["k"], max(points, key=lambda point: point[1])
    note = f"knn used k = {used}. In hindsight the best is {best[0]:g}, with {best[1]:.2f}."
    return _section(tables.by_k(evaluation).title, f'{drawn}<p class="note">{note}</p>')


def _section(title: str, content: str, style: str = "") -> str:
    return f'<section class="{style}"><h2>{escape(title)}</h2>{content}</section>'


def _table_section(table: Table, style: str = "") -> str:
    return _section(table.title, _table(table), style) if table.rows else ""


def _table(table: Table, *, bars: bool = False) -> str:
    """`bars` draws the last column, a percentage, beside its figure."""

    def cells(tag: str, row: tables.Row) -> str:
        return "".join(
            f'<{tag} class="text" lang="ja">{escape(cell)}</{tag}>'
            if position in table.text_columns
            else f"<{tag}>{escape(cell)}</{tag}>"
            for position, cell in enumerate(row)
        )

    bar = '<td class="bar"><span style="width:{}%"></span></td>' if bars else ""
    body = "".join(f"<tr>{cells('td', row)}{bar.format(row[-1])}</tr>" for row in table.rows)
    head = f"<tr>{cells('th', table.headings)}{'<td></td>' if bars else ''}</tr>"
    note = f'<p class="note">{escape(table.note)}</p>' if table.note else ""
    return f'<div class="scroll"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>{note}'
