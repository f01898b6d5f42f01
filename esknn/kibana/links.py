"""Links into Discover. OpenSearch Dashboards converts Kibana's form, so one serves both."""

from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import quote, urlsplit

from esknn.errors import EsknnError
from esknn.kibana.objects import NEIGHBOUR_COLUMNS, object_id


def base_address(kibana_url: str) -> str:
    """Kibana's address with its base path and space, even if copied from the browser while in an app."""
    try:
        parts = urlsplit(kibana_url.strip())
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or "@" in parts.path:
        raise EsknnError("Kibana's address must be like http://localhost:5601.")
    # Without a user and password, because links are printed and passed around.
    host = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{host}{parts.path.partition('/app/')[0].rstrip('/')}"


def recorded_neighbours(base: str, results: str, article_id: str) -> str:
    query = f'kind:"neighbour" and id:{_phrase(article_id)}'
    return _discover(base, results, query, NEIGHBOUR_COLUMNS, "!('neighbour.rank',asc)")


def archived_articles(base: str, archive: str, ids: Iterable[str], fields: Mapping[str, str]) -> str:
    """`fields` are the archive's own names."""
    key = _phrase(fields["id"]) if fields.get("id", "_id") not in ("_id", "-") else "_id"
    columns = [fields.get(name, name) for name in ("title", "categories", "date")]
    return _discover(base, archive, f"{key}:({' or '.join(map(_phrase, ids))})", columns, "")


def _discover(base: str, index: str, query: str, columns: Sequence[str], sort: str) -> str:
    state = (
        f"(index:{_rison(object_id(index, 'view'))},columns:!({','.join(map(_rison, columns))}),"
        f"sort:!({sort}),query:(language:kuery,query:{_rison(query)}))"
    )
    return f"{base}/app/discover#/?_a={state}"


def _phrase(text: str) -> str:
    """A quoted value in Kibana's query language, inside which only these two characters mean anything."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _rison(text: str) -> str:
    """A string in Rison, the notation of Kibana's addresses, ready to stand in one."""
    return "'" + quote(text.replace("!", "!!").replace("'", "!'"), safe=":") + "'"
