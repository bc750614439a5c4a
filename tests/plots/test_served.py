"""Plots and reports through HTTP."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from html import escape, unescape

import psutil
import pyarrow as pa
import pytest

from filone.mining.catalogue import CATALOGUE
from filone_service.turns import MOST_REQUESTS
from tests.conftest import require
from tests.support.plots import blobs, csv_of, texts_of
from tests.support.service import checked, has_ended, refusal, running, until

MARKUP = ["<b>$x$</b>", "<script>document.title=1</script>", "Crème & 東京"]
CHROMIUM = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]


def figures(page):
    return [base64.b64decode(svg) for svg in re.findall(r'svg\+xml;base64,([^"]+)"', page)]


def report(service, job):
    response = service.get(f"/v1/jobs/{job['id']}/report")
    assert response.status_code == 200, response.text
    return response


def painters_of(service):
    return [p for p in service.part("api").children() if "spawn_main" in " ".join(p.cmdline())]


@pytest.fixture(scope="module")
def marked_up(service):
    data = blobs(90, 2)
    classes = pa.array(MARKUP).take(data["class"].cast(pa.int8()))
    table = pa.table([*data.columns[:2], classes, classes], ["$a$", "<i>", "<u>", "<em>"])
    dataset = service.upload(csv_of(table), name="<img src=x>")
    return service.run(dataset, "decision_tree", input={"target": "<u>"})


@pytest.mark.parametrize("name", [name for name in CATALOGUE if name != "predict"])
def test_every_algorithms_report_has_findings_and_all_its_plots(service, name):
    algorithm = service.get(f"/v1/algorithms/{name}").json()
    first, rest = algorithm["example_data"].split("\n", 1)
    dataset = service.upload(f"{first}\n{rest * 3}")  # enough rows for a classifier's test
    spec = algorithm["example"] | {"dataset": dataset["id"]}
    job = checked(service.post("/v1/jobs", json=spec, headers={"Prefer": "wait=150"}), 200)
    page, plots = report(service, job).text, job["result"]["plots"]
    assert len(plots) == len([texts_of(svg) for svg in figures(page)]) > 0
    assert ("history" in plots) == ("history" in job["result"]["tables"])
    assert "<h2>Findings</h2>" in page


def test_a_listed_plot_comes_as_svg_or_png(service, marked_up):
    plots = marked_up["result"]["plots"]
    assert list(plots) == ["tree", "confusion", "importances"]
    svg, png = (service.get(plots["confusion"][:-3] + format) for format in ("svg", "png"))
    assert svg.headers["content-type"] == "image/svg+xml"
    assert "default-src 'none'" in svg.headers["content-security-policy"]
    assert {MARKUP[0], MARKUP[2]} <= set(texts_of(svg.content))
    assert svg.content == service.get(plots["confusion"]).content
    assert png.headers["content-type"] == "image/png" and png.content.startswith(b"\x89PNG")


def test_a_wrong_request_says_what_there_is(service, marked_up, noise):
    plots = f"/v1/jobs/{marked_up['id']}/plots"
    assert "Did you mean 'tree'?" in refusal(service.get(f"{plots}/tre.svg"), 404)
    assert "tree, confusion" in refusal(service.get(f"{plots}/scatter.svg"), 404)
    assert "'svg' or 'png'" in refusal(service.get(f"{plots}/tree.jpg"))
    job = service.start(noise, "kmeans", {"k": 50, "restarts": 10_000})
    for path in ("plots/scatter.png", "report"):
        assert "no result yet" in refusal(service.get(f"/v1/jobs/{job['id']}/{path}"), 409)
    service.delete(f"/v1/jobs/{job['id']}")


def test_only_a_scatter_of_rows_that_the_model_lacks_needs_the_data_set(service):
    dataset = service.upload(csv_of(blobs(60, 3)))
    kmeans, agnes = (service.run(dataset, name, {"k": 3}) for name in ("kmeans", "agnes"))
    service.delete(f"/v1/datasets/{dataset['id']}")
    assert "has been deleted" in refusal(service.get(kmeans["result"]["plots"]["scatter"]), 409)
    assert "60 rows in 3 clusters" in texts_of(
        service.get(agnes["result"]["plots"]["scatter"]).text
    )
    page = report(service, kmeans).text
    assert "The scatter is left out" in page and len(figures(page)) == 2


def test_rows_added_to_a_model_are_plotted_with_their_gaps_filled(service):
    first = service.upload(csv_of(blobs(60, 2).drop("class")))
    earlier = service.run(first, "birch", {"k": 3}, input={"missing": "drop"})
    more = service.upload("x0,x1\n1.5,\n2.5,3.5\n9.5,8.5\n")
    job = service.run(more, "birch", {"k": 3, "model": earlier["id"]})
    assert {"x0", "x1"} <= set(texts_of(service.get(job["result"]["plots"]["scatter"]).content))


def test_a_saved_report_shows_in_chromium_as_text_and_asks_for_nothing(
    service, marked_up, tmp_path
):
    require(chromium := shutil.which("chromium"), "Chromium")
    response = report(service, marked_up)
    assert "default-src 'none'" in response.headers["content-security-policy"]
    (tmp_path / "report.html").write_bytes(response.content)
    (tmp_path / "probe.html").write_text("""<iframe src="report.html" onload="
        const page = this.contentDocument;
        document.body.textContent = JSON.stringify({
            text: page.body.innerText,
            tags: [...page.querySelectorAll('*')].map(element => element.localName),
            drawn: [...page.images].map(image => image.naturalWidth > 0),
            links: [...page.querySelectorAll('[src], [href]')].map(e => e.src || e.href),
            overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
        })" width="420"></iframe>""")
    options = [f"--user-data-dir={tmp_path / 'profile'}", "--allow-file-access-from-files"]
    command = [chromium, *CHROMIUM, *options, "--dump-dom", (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout
    seen = json.loads(unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert (
        seen["drawn"] == [True] * 3
        and {link[:5] for link in seen["links"]} == {"data:"}
        and not seen["overflows"]
    )
    assert not {"b", "i", "u", "em", "script"} & set(seen["tags"])
    expected = [*MARKUP, *marked_up["warnings"], "<img src=x>", "params.criterion", "right 100%"]
    assert marked_up["warnings"] and [text for text in expected if text not in seen["text"]] == []
    assert escape(MARKUP[1]) in response.text


def test_an_owners_many_plots_are_capped_and_do_not_hold_up_anothers(tenants):
    ann, bob, data = tenants.of("ann"), tenants.of("bob"), csv_of(blobs(30, 2))
    anns, bobs = (
        each.run(each.upload(data), "kmeans", {"k": 1})["result"]["plots"]["sizes"]
        for each in (ann, bob)
    )

    def hold_painters():
        for painter in painters_of(tenants):  # one more may start at any time
            painter.suspend()
        return True

    with ThreadPoolExecutor(2 * MOST_REQUESTS - 10) as threads:
        try:
            hold_painters()
            asked = [threads.submit(ann.get, anns) for _ in range(2 * MOST_REQUESTS - 10)]
            until(lambda: hold_painters() and sum(not a.done() for a in asked) <= MOST_REQUESTS)
        finally:
            for painter in painters_of(tenants):
                painter.resume()
        refused = next(each.result() for each in asked if each.done() and each.result().is_error)
        assert bob.get(bobs).status_code == 200
        assert sum(not each.done() for each in asked) > MOST_REQUESTS / 2
    assert "waiting for 50 plots" in refusal(refused, 429) and refused.headers["retry-after"]
    assert sum(each.result().is_success for each in asked) >= MOST_REQUESTS
    assert ann.get(anns).status_code == 200


def test_a_dead_painter_is_replaced(service, marked_up):
    address = marked_up["result"]["plots"]["importances"]
    before = service.get(address).content
    painters = painters_of(service)
    assert 1 <= len(painters) <= 2
    for painter in painters:
        painter.kill()
    assert service.get(address).content == before


def test_painters_alone_load_matplotlib_and_end_when_their_parent_is_killed():
    script = """if True:
        import sys, time, filone_service.app
        from filone.plots.chart import Chart
        from filone.plots.studio import Studio
        studio = Studio()
        studio.submit(lambda: Chart("", "", 1), "png").result()
        print("matplotlib" in sys.modules, flush=True)
        time.sleep(60)"""
    with running([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"False"
        children = psutil.Process(parent.pid).children()
        parent.kill()
    assert children and until(lambda: all(map(has_ended, children)))
