"""A document as one HTML page that needs no network."""

import json
from functools import cache
from pathlib import Path

import vl_convert
from jinja2 import Environment, FileSystemLoader

from harness.report.charts import spec
from harness.report.document import Document, Table

_EXPOSE = "window.vegaEmbed = vegaEmbed;"


def page(document: Document) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    runs = document.runs().to_json(orient="split", index=False, double_precision=4)
    return templates.get_template("page.html.j2").render(
        document=document,
        charts={name: spec(chart) for name, chart in document.charts().items()},
        runs=json.loads(runs),
        sources=_sources,
        vega=_vega(),
        zip=zip,
    )


@cache
def _vega() -> str:
    return vl_convert.javascript_bundle(_EXPOSE).replace("</script", r"<\/script")


def _sources(table: Table) -> list[dict[str, list[str]]]:
    """For each row, the values that pick out the runs behind it."""
    frame = table.frame
    keys = {
        "entrant": [column.key for column in table.columns if column.kind == "entrant"],
        "family": ["family"] * ("family" in frame),
        "instance": ["instance"] * ("instance" in frame),
    }
    rows = frame.iloc[: len(frame) - table.references].to_dict("records")
    picked = [{field: [row[k] for k in ks] for field, ks in keys.items() if ks} for row in rows]
    return picked + [{}] * table.references
