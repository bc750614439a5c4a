"""The client commands. None looks at the default address: each is given the test's own."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil
import pytest

from filone.cli import execute, screen
from filone.cli.pairs import JobWriter
from filone.errors import InvalidError
from filone.jobs import SPEC_MODELS
from tests.support.relay import stranger
from tests.support.service import FILONE, environment, has_ended, noise_csv, running, until

EXAMPLES = Path(__file__).parents[2] / "examples"
RECEIPTS, CUSTOMERS = EXAMPLES / "receipts.csv", EXAMPLES / "customers.csv"
ENDLESS = ["kmeans", "k=50", "restarts=10000"]


@pytest.fixture
def filone(service, monkeypatch, capsys, tmp_path):
    """Runs a command in this process, and gives its standard output and error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FILONE_LOCAL_URL", str(service.base_url))
    for name in ("FILONE_URL", "FILONE_API_KEY"):
        monkeypatch.delenv(name, raising=False)

    def run(*words, code=0):
        try:
            ended = execute(list(map(str, words))) or 0
        except SystemExit as exit:
            ended = exit.code
        printed = capsys.readouterr()
        assert ended == code, printed.err
        return printed

    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}
    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)


def fields(algorithm, *words):
    schema = SPEC_MODELS[algorithm].model_json_schema()
    return JobWriter(schema, lambda path: f"id of {path}").fields(words)


@pytest.mark.parametrize(
    ("algorithm", "words", "expected"),
    [
        ("kmeans", "k=3 seed=7", {"params": {"k": 3}, "seed": 7}),
        ("kmeans", "k=2,4 refine=False", {"params": {"k": [2, 4], "refine": False}}),
        ("kmeans", "k=2..4 max-iterations=9", {"params": {"k": [2, 3, 4], "max_iterations": 9}}),
        ("kmeans", "init=[[1,2],[3,4]]", {"params": {"init": [[1, 2], [3, 4]]}}),
        ("kmeans", "columns=2024 id=a,b", {"input": {"columns": ["2024"], "id": "a,b"}}),
        ("kmeans", 'exclude=a exclude=["b,c"]', {"input": {"exclude": ["a", "b,c"]}}),
        (
            "kmeans",
            'limits.seconds=1e1 id="@x"',
            {"limits": {"seconds": 10}, "input": {"id": "@x"}},
        ),
        ("decision_tree", "target=1", {"input": {"target": "1"}}),
        ("decision_tree", "evaluation=cv folds=5", {"evaluation": {"method": "cv", "folds": 5}}),
        ("decision_tree", "evaluation.dataset=@t", {"evaluation": {"dataset": "id of t"}}),
        ("decision_tree", "class_weights.bad=5", {"params": {"class_weights": {"bad": 5}}}),
        ("apriori", "MINSUPP=0.1 method=hash", {"params": {"MINSUPP": 0.1, "method": "hash"}}),
        ("compare", "candidates=a,b", {"params": {"candidates": [{"algorithm": n} for n in "ab"]}}),
        ("apriori", "consequent=7", {"params": {"consequent": ["7"]}}),
        ("apriori", "antecedent.has=a,b", {"params": {"antecedent": {"has": ["a", "b"]}}}),
        ("apriori", "bins=3 bins=width", {"input": {"bins": {"count": 3, "method": "width"}}}),
        ("apriori", "bins.age.edges=35", {"input": {"bins": {"age": {"edges": [35]}}}}),
        ("multilevel", "min_support=0.2,0.1", {"params": {"min_support": [0.2, 0.1]}}),
        (
            "kmeans",
            "where=age>=21",
            {"input": {"where": [{"column": "age", "op": ">=", "value": "21"}]}},
        ),
    ],
)
def test_words_become_fields(algorithm, words, expected):
    assert fields(algorithm, *words.split()) == expected


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("k", "NAME=VALUE"),
        ("k=2 k=3", "twice"),
        ("k=6..2", "as in 2..6"),
        ("init=[1,", "not valid JSON"),
        ("targte=a", "Did you mean 'target'"),
        ("where=age", "condition"),
        ("dataset=other", "argument of its own"),
    ],
)
def test_bad_words_are_explained(words, advice):
    with pytest.raises(InvalidError, match=advice):
        fields("kmeans", *words.split())


def test_run_prints_a_table_and_stores_the_file_once(filone, service):
    words = ["run", RECEIPTS, "apriori", "--sort", "-lift", "min_support=0.03", "--limit", "2"]
    summary, _, header, _, first, _ = filone(*words).out.splitlines()
    job = json.loads(filone(*words, "--json").out)
    best = service.table(job, "rules", sort="-lift", limit=2).json()
    assert job["table"] == {"name": "rules", "rows": best["rows"], "total": best["total"]}
    assert f"rules={best['total']}" in summary
    assert header.split() == ["antecedent", "consequent", "count", "support", "confidence", "lift"]
    assert float(first.split()[-1]) == pytest.approx(best["rows"][0]["lift"], abs=0.01)
    assert len(service.get("/v1/datasets?name=run:receipts.csv").json()["datasets"]) == 1


@pytest.mark.parametrize("width", range(40, 130, 7))
def test_a_narrow_terminal_breaks_no_word_or_number(width, monkeypatch, capsys):
    monkeypatch.setattr(screen, "UNWRAPPED", width)
    text = "IF late_payments <= 2.5 AND years_with_the_same_employer > 3 THEN outcome = repaid"
    row = {"text": text, "confidence_factor": 0.941, "sse": 2374758.6, "algorithm": "decision_tree"}
    screen.show_table([row], list(row))
    printed = capsys.readouterr().out
    words = " ".join(map(str, [*row, *row.values()])).replace("=", " ").split()
    assert sorted(printed.replace("=", " ").replace("─", "").split()) == sorted(words)
    assert max(map(len, printed.splitlines())) <= width and ("─" in printed) == (width >= 73)


def test_out_writes_every_row(filone):
    outs = ["--out=segments.csv", "--out=segments.json", "--out=clusters.parquet"]
    filone("run", CUSTOMERS, "kmeans", "k=3", "id=customer_id", *outs)
    segments = pl.read_csv("segments.csv")
    assert segments["customer_id"].equals(pl.read_csv(CUSTOMERS)["customer_id"])
    assert pl.read_json("segments.json").equals(segments)
    assert pl.read_parquet("clusters.parquet")["size"].sum() == len(segments)


def test_one_file_that_cannot_be_made_costs_no_other(filone):
    outs = ["--out=model.pmml", "--out=sizes.png", "--out=report.html"]
    printed = filone("run", CUSTOMERS, "agnes", "k=3", *outs, code=2)
    assert "no PMML form" in printed.err and "the plot sizes" in printed.err
    assert "k=3" in printed.out
    assert sorted(map(str, Path().iterdir())) == ["report.html", "sizes.png"]
    assert Path("sizes.png").read_bytes().startswith(b"\x89PNG")
    report = Path("report.html").read_text()
    assert "customers.csv" in report and "run:" not in report


def test_users_text_stays_text(filone):
    Path("odd.json").write_text(json.dumps([["[red]a[/red] :cat:", "b\x1b[2J\x9b\u202ec"]] * 2))
    printed = filone("run", "odd.json", "apriori", "min_count=1").out
    assert "[red]a[/red] :cat:" in printed and r"b\x1b[2J\x9b\u202ec" in printed
    refused = filone("run", "odd.json", "apriori", "[/b]\x1b[2J=1", code=2).err
    assert r"[/b]\x1b[2J" in refused


def test_exit_codes_tell_failures_apart(filone, tmp_path):
    Path("noise.csv").write_text(noise_csv(5000, 8))
    failed = filone("run", "noise.csv", *ENDLESS, "limits.seconds=0.05", "--json", code=1)
    assert json.loads(failed.out)["status"] == "failed" and "seconds" in failed.err
    for words, advice in [
        (["absent.csv", "kmeans"], "no file"),
        (["noise.csv", "kmean"], "Did you mean 'kmeans'"),
        (["noise.csv", "kmeans", "k=0"], "params.k"),
        (["noise.csv", "kmeans", "--k", "2"], "as NAME=VALUE"),
        (["noise.csv", "kmeans", "k=2", "--limit", "0"], "--limit: give 1 or more"),
        (["noise.csv", "kmeans", "k=2", "read.format=xml"], "format"),
        (["noise.csv", "kmeans", "k=2", "--out", "noise.csv"], "overwrite the input"),
        (["noise.csv", "kmeans", "k=2", "--out", "a.xls"], ".parquet"),
        (["noise.csv", "kmeans", "k=2", "--out", "no/a.csv"], "folder"),
    ]:
        assert advice in filone("run", *words, code=2).err
    with stranger() as other:
        assert "not Filone's" in filone("jobs", "--url", other.url, "show", "x", code=3).err
        assert "not Filone's" in filone("run", RECEIPTS, "apriori", "--url", other.url, code=3).err


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("kmeans k=2 --name a/b", "no '/'"),
        ("compare target=plan --name best", "makes no model"),
    ],
)
def test_what_no_result_could_give_is_refused_before_any_work(filone, service, words, advice):
    jobs = service.get("/v1/usage").json()["jobs"]
    assert advice in filone("run", CUSTOMERS, *words.split(), code=2).err
    assert service.get("/v1/usage").json()["jobs"] == jobs


@pytest.mark.parametrize(
    ("mistake", "advice"), [("--table=cluster", "'clusters'"), ("--sort=-sizes", "'size'")]
)
def test_a_mistaken_view_still_shows_the_result(filone, mistake, advice):
    printed = filone("run", CUSTOMERS, "kmeans", "k=2", mistake, code=2)
    assert "k=2" in printed.out and f"Did you mean {advice}" in printed.err
    job = json.loads(filone("run", CUSTOMERS, "kmeans", "k=2", mistake, "--json", code=2).out)
    assert job["result"]["summary"]["k"] == 2
    assert advice in job["error"]["detail"] and f"jobs show {job['id']}" in job["error"]["detail"]


def test_a_mistaken_view_loses_no_table_with_a_temporary_service(tmp_path):
    words = ["run", RECEIPTS, "apriori", "--sort=-lifts", "--out=best.csv"]
    with stranger() as other:
        settings = environment(local_url=other.url) | {"TMPDIR": str(tmp_path)}
        ended = subprocess.run(
            [*FILONE, *words], cwd=tmp_path, env=settings, capture_output=True, text=True
        )
    (folder,) = tmp_path.iterdir()
    assert ended.returncode == 2 and "'lift'" in ended.stderr and str(folder) in ended.stderr
    tables = json.loads((folder / "job.json").read_text())["result"]["tables"]
    saved = {path.stem: len(pl.read_parquet(path)) for path in folder.glob("*.parquet")}
    assert saved == {name: table["rows"] for name, table in tables.items()} and saved["rules"] > 10


def test_columns_that_only_some_jobs_have_can_be_shown(filone):
    by_id = ["id=customer_id", "--table=assignments", "--sort=-customer_id", "--where=row.lt=5"]
    assert "customer_id" in filone("run", CUSTOMERS, "kmeans", "k=2", *by_id).out
    assert "items" in filone("run", RECEIPTS, "apriori", "rules=false", "--sort=items.length").out


def test_data_sets_jobs_and_models_are_managed(filone, noise):
    upload = ["datasets", "upload", CUSTOMERS, "type=age:category", "--name", "crm", "--json"]
    dataset = json.loads(filone(*upload).out)
    assert ["age", "category"] in [
        line.split()[:2] for line in filone("datasets", "show", "crm").out.splitlines()
    ]
    job = filone("jobs", "submit", "crm", "kmeans", "k=2").out.strip()
    assert "k=2" in filone("jobs", "show", job).out
    filone("models", "name", "crm", job)
    for what, id in [("models", "crm"), ("jobs", job), ("datasets", dataset["id"])]:
        assert id in filone(what).out
        filone(what, "delete", id)
        assert id not in filone(what, "--json").out

    endless = filone("jobs", "submit", noise["id"], *ENDLESS).out.strip()
    filone("jobs", "cancel", endless)
    assert "cancelled" in filone("jobs", "show", endless, code=1).err


def test_algorithms_are_listed_with_or_without_a_service(filone, monkeypatch):
    served = [filone("algorithms", name).out for name in SPEC_MODELS]
    with stranger() as other:
        monkeypatch.setenv("FILONE_LOCAL_URL", other.url)
        assert [filone("algorithms", name).out for name in SPEC_MODELS] == served
        assert all(name in filone("algorithms").out for name in SPEC_MODELS)
        assert "filone serve" in filone("jobs", code=3).err


def test_help_loads_no_library():
    code = "import sys, filone.cli; filone.cli.parse(['jobs']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"httpx", "pydantic", "rich", "numpy"} & set(loaded)


def test_ctrl_c_under_the_progress_bar_cancels_the_job(service, tmp_path):
    (tmp_path / "noise.csv").write_text(noise_csv(5000, 8))
    screen, terminal = pty.openpty()
    command = [*FILONE, "run", tmp_path / "noise.csv", *ENDLESS]
    settings = environment(url=service.base_url) | {"TERM": "xterm"}
    with running(command, env=settings, stderr=terminal) as process:
        os.close(terminal)
        until(lambda: b"%" in os.read(screen, 1 << 16))
        process.send_signal(signal.SIGINT)
        with suppress(OSError):
            while os.read(screen, 1 << 16):
                pass
        process.wait(120)
    assert process.returncode == 130
    assert service.get("/v1/jobs").json()["jobs"][0]["status"] == "cancelled"


@pytest.mark.parametrize("ending", ["success", signal.SIGINT, signal.SIGKILL])
def test_a_temporary_service_leaves_nothing_behind(service, tmp_path, ending):
    """Another program holds the local address, and the settings name the shared Redis."""
    words = ["apriori", "--json"] if ending == "success" else ENDLESS
    data = RECEIPTS.read_text() if ending == "success" else noise_csv(20_000, 8)
    redis, jobs = service.part("api").environ()["FILONE_REDIS_URL"], service.get("/v1/jobs").text
    with stranger() as other:
        settings = environment(local_url=other.url, api_key="secret", redis_url=redis)
        with running(
            [*FILONE, "run", "-", *words],
            env=settings | {"TMPDIR": str(tmp_path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            command = psutil.Process(process.pid)
            until(lambda: len(command.children(recursive=True)) >= 4)
            if ending == signal.SIGINT:
                process.stdin.write(data)
                process.stdin.close()
                logs = "*/filone-store/appendonlydir/*.aof"  # other folders come and go
                until(lambda: any(b"ds_" in log.read_bytes() for log in tmp_path.glob(logs)))
            family = command.children(recursive=True)
            if ending == "success":
                assert json.loads(process.communicate(data)[0])["table"]["rows"]
            else:
                process.send_signal(ending)
                process.wait(120)
    assert process.returncode == {"success": 0, signal.SIGINT: 130}.get(ending, -signal.SIGKILL)
    assert ending == signal.SIGKILL or list(tmp_path.iterdir()) == []
    until(lambda: all(map(has_ended, family)))
    assert list(tmp_path.iterdir()) == [] and service.get("/v1/jobs").text == jobs
    assert [(s.method, "authorization" in s.headers) for s in other.seen] == [("GET", False)]
