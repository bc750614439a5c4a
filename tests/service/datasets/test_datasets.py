import gzip
import io
import socket

import polars as pl
import pytest

from tests.support.service import checked, refusal, until

TABLE = "name,size,colour\nfig,2.5,red\nplum,,blue\nkiwi,4,red\n"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def rows_of(service, dataset, **query):
    return checked(service.get(f"/v1/datasets/{dataset['id']}/rows", params=query), 200)["rows"]


def test_the_reply_describes_the_file_and_how_it_was_read(service):
    response = service.post("/v1/datasets?name=fruit", content=TABLE, headers=FORM)
    dataset = checked(response, 201)
    assert (dataset["name"], dataset["kind"], dataset["rows"]) == ("fruit", "table", 3)
    assert [(c["name"], c["type"], c["missing"], c["distinct"]) for c in dataset["columns"]] == [
        ("name", "category", 0, 3),
        ("size", "number", 1, 2),
        ("colour", "category", 0, 2),
    ]
    assert (dataset["reading"]["format"], dataset["reading"]["delimiter"]) == ("csv", "comma")
    assert service.get(response.headers["location"]).json() == dataset
    assert rows_of(service, dataset, colour="red", sort="-size") == [
        {"name": "kiwi", "size": 4, "colour": "red"},
        {"name": "fig", "size": 2.5, "colour": "red"},
    ]


def test_multipart_gzip_and_chunked_bodies_give_the_same_rows(service):
    expected = rows_of(service, service.upload(TABLE))
    multipart = checked(service.post("/v1/datasets", files={"file": ("f.csv", TABLE)}), 201)
    pieces = iter([TABLE[:7].encode(), TABLE[7:].encode()])
    for dataset in (
        multipart,
        service.upload(gzip.compress(TABLE.encode())),
        service.upload(pieces),
    ):
        assert rows_of(service, dataset) == expected
    assert "'file'" in refusal(service.post("/v1/datasets", files={"data": ("f.csv", TABLE)}))


def test_options_override_detection(service):
    dataset = service.upload("zip;n\n10115;1\n20095;2\n", type=["zip:category", "n:number"])
    assert rows_of(service, dataset)[0] == {"zip": "10115", "n": 1}
    assert "Did you mean 'delimiter'" in refusal(
        service.post("/v1/datasets?delimeter=;", content=TABLE)
    )


def test_what_curl_d_sends_is_refused(service):
    stripped = TABLE.replace("\n", "")
    assert "--data-binary" in refusal(service.post("/v1/datasets", content=stripped, headers=FORM))


@pytest.mark.parametrize(
    ("path", "kind", "rows", "columns"),
    [
        ("formats/labor.arff", "table", 57, 17),
        ("formats/weather.numeric.arff", "table", 14, 5),
        ("formats/Corel5k-test-sparse.arff", "table", 500, 873),
        ("formats/contextPasquierWithNames.txt", "baskets", 5, 1),
        ("formats/spmf-example.txt", "baskets", 9, 1),
        ("formats/adult-head.data", "table", 1000, 15),
        ("formats/winequality-red.csv", "table", 1599, 12),
        ("formats/BreadBasket_DMS.csv.gz", "table", 21_293, 4),
        ("baskets/chess.dat", "baskets", 3196, 1),
    ],
)
def test_public_files_need_no_options(service, public, path, kind, rows, columns):
    dataset = public(path)
    assert (dataset["kind"], dataset["rows"], len(dataset["columns"])) == (kind, rows, columns)
    whole = service.get(f"/v1/datasets/{dataset['id']}/rows?format=parquet").content
    assert pl.read_parquet(io.BytesIO(whole)).shape == (rows, columns)


def test_a_name_means_the_newest_upload_and_deleting_takes_an_id(service):
    old, new = (service.upload(TABLE, name="twice") for _ in range(2))
    assert service.get("/v1/datasets/twice").json()["id"] == new["id"]
    first = service.get("/v1/datasets?name=twice&limit=1").json()
    second = service.get(first["next"]).json()
    assert (first["datasets"], second["datasets"], second["next"]) == ([new], [old], None)
    assert new["id"] in refusal(service.delete("/v1/datasets/twice"), 404)
    assert service.delete(f"/v1/datasets/{new['id']}").status_code == 204
    assert service.get("/v1/datasets/twice").json()["id"] == old["id"]
    refusal(service.get(f"/v1/datasets/{new['id']}"), 404)


def test_items_are_counted(service):
    baskets = service.upload("a,b\na,c\na\nb,a,d\n", format="baskets")
    assert service.get(f"/v1/datasets/{baskets['id']}/items?limit=2").json()["rows"] == [
        {"item": "a", "count": 4, "support": 1},
        {"item": "b", "count": 2, "support": 0.5},
    ]
    table = service.upload(TABLE)
    counted = service.get(f"/v1/datasets/{table['id']}/items?column=colour").json()
    assert [(row["item"], row["count"]) for row in counted["rows"]] == [("red", 2), ("blue", 1)]


def test_an_idempotency_key_makes_one_data_set(service):
    def upload(content):
        return service.post("/v1/datasets", content=content, headers={"Idempotency-Key": "up-1"})

    assert checked(upload(TABLE), 201) == checked(upload(TABLE), 201)
    assert "Idempotency-Key" in refusal(upload(TABLE + "date,1,brown\n"))


def test_a_broken_or_abandoned_upload_stores_nothing(service):
    before = service.owned_keys()
    assert "Line 3" in refusal(
        service.post("/v1/datasets?format=csv", content="a,b\n1,2\n3\n4,5\n")
    )
    refusal(service.post("/v1/datasets", content=gzip.compress(TABLE.encode())[:-9]))
    with socket.create_connection(("127.0.0.1", service.port)) as connection:
        head = "POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n"
        connection.sendall((head + TABLE).encode())
        until(lambda: list(service.spool.glob("filone-upload-*")))
    until(lambda: not list(service.spool.glob("filone-upload-*")))
    assert service.owned_keys() <= before


def test_text_stays_text_in_a_csv_export(service):
    dataset = service.upload('=name,n\n=1+1,-2\n+a,3\n-b,4\n@c,5\n"x,""y""",6\n')
    exported = service.get(f"/v1/datasets/{dataset['id']}/rows?format=csv").text
    assert exported.splitlines() == [
        "'=name,n",
        "'=1+1,-2",
        "'+a,3",
        "'-b,4",
        "'@c,5",
        '"x,""y""",6',
    ]


def test_rows_that_a_late_cell_retypes_are_stored_once_and_whole(service):
    codes = [str(n) for n in range(1_200_000)] + ["007"]
    content, before = "code,x\n" + "".join(f"{code},1.5\n" for code in codes), service.owned_keys()
    assert "Line 1200003" in refusal(service.post("/v1/datasets", content=content + "1\n2,2\n"))
    dataset = service.upload(content)
    reply = service.get(f"/v1/datasets/{dataset['id']}/rows", params={"format": "arrow"})
    assert pl.read_ipc_stream(reply.content)["code"].to_list() == codes
    service.delete(f"/v1/datasets/{dataset['id']}")
    until(lambda: service.owned_keys() <= before)
