import asyncio
import io
import json
import mimetypes
import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import pytest
from PIL import ExifTags, Image
from starlette.testclient import TestClient

import bovid_match as bm
from benchmarks.serving import serving
from bovid_match.web import guard, schemas, server
from bovid_match.web.app import create_app


@pytest.fixture
def client(folder):
    with TestClient(
        create_app(bm.Gallery.open(folder), {}, guard.Access()), "http://localhost"
    ) as client:
        yield client


def files(paths):
    return [("photos", (path.name, path.read_bytes())) for path in paths]


def test_it_answers_as_the_command_does(client, run, folder, views, monkeypatch):
    monkeypatch.chdir(views(2)[0].parent)
    for verb, claim in (("identify", {}), ("verify", {"animal": "0001"})):
        words = ["--animal", "0001"] if claim else []
        [expected] = run(
            verb, "1_a.jpg", "1_b.jpg", *words, "--gallery", folder, "--format", "json"
        ).answers
        response = client.post(f"/api/{verb}", files=files(views(2)), data=claim)
        assert response.json() == expected
    assert "This is not 0001" in client.get(response.headers["location"]).text
    assert "/api/enroll" in client.get("/openapi.json").json()["paths"]


def test_records(client, views):
    def listed():
        return [
            own["animal"]
            for own in client.get("/api/animals", params={"search": "= a"}).json()["animals"]
        ]

    stopped = client.post("/api/enroll", files=files(views(2)), data={"animal": "=A"})
    assert (stopped.status_code, *list(stopped.json().values())[1:]) == (409, "conflict", "0002")
    assert (
        client.post("/api/enroll", files=files(views(7)), data={"animal": "=A"}).status_code == 200
    )
    assert client.post("/api/rename", json={"animal": "=A", "new": "=A/1"}).status_code == 200
    assert listed() == ["=A/1"]
    assert "\n'=A/1,2" in client.get("/api/animals.csv").text
    client.post("/api/remove", json={"animal": "=A/1"})
    assert listed() == []
    client.post("/api/restore", json={"animal": "=A/1"})
    assert listed() == ["=A/1"]


def test_every_answer_fits_its_schema(client, views):
    described, called = client.get("/openapi.json").json(), set()

    def call(method, route, case="", **request):
        response = client.request(method, f"/api/{route}".format(case=case), **request)
        assert response.is_success, response.text
        schema = described["paths"][f"/api/{route}"][method]["responses"][str(response.status_code)]
        name = schema["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        getattr(schemas, name).model_validate(response.json())
        called.add((method, f"/api/{route}"))
        return response

    call("post", "enroll", files=files(views(7)), data={"animal": "7", "attribute": "owner=Ann"})
    call("post", "set", json={"animal": "0002", "attributes": {"Owner": "Bob"}})
    asked = call(
        "post",
        "identify",
        files=files(views(2)),
        data={"where": "owner=bob", "false_match_rate": 0.02},
    )
    assert (asked.json()["thresholds"]["false_match_rate"], len(asked.json()["candidates"])) == (
        0.02,
        1,
    )
    case = call(
        "post", "verify", files=files(views(2)), data={"animal": "7", "query": "C-1"}
    ).headers["x-case"]
    assert call("get", "reviews").json() == {"cases": [case]}
    call(
        "post",
        "decide",
        json={"decision": "fraud", "case": case, "by": "Eve", "note": "seen before"},
    )
    kept = call("get", "cases/{case}", case).json()
    assert (kept["reason_code"], kept["rival"]["animal"], kept["decisions"][0]["by"]) == (
        "reused",
        "0002",
        "Eve",
    )
    report = client.get(f"/api/cases/{case}/report.html").text
    assert ("seen before" in report, kept["models"]["judge"] in report) == (True, True)
    scanned = call(
        "post", "scan", files=[*files(views(7)), ("photos", ("../bad.jpg", b"x"))]
    ).json()
    assert (scanned["sightings"][0]["source"], scanned["unread"][0][:8]) == ("1_a.jpg", "bad.jpg:")
    key = call("post", "rename", json={"animal": "0003", "new": "0004", "merge": True}).json()[
        "key"
    ]
    call("post", "unmerge", json={"key": key})
    call("post", "remove", json={"animal": "0003"})
    assert call("get", "trash").json()["removals"][0]["animal"] == "0003"
    call("post", "restore", json={"animal": "0003"})
    assert call("get", "animals", params={"where": "owner=ann"}).json()["total"] == 1
    assert len(call("get", "log", params={"animal": "7"}).json()["entries"]) == 2
    call("post", "erase", json={"animal": "7"})
    assert client.get(f"/api/cases/{case}").status_code == 404
    call("post", "empty-trash", json={}), call("get", "health"), call("get", "duplicates")
    assert {
        (method, path)
        for path, methods in described["paths"].items()
        for method, own in methods.items()
        if own["security"]
        and "application/json" in own["responses"].get("200", {}).get("content", ())
    } == called
    assert (
        "multipart/form-data"
        in described["paths"]["/api/identify"]["post"]["requestBody"]["content"]
    )


def test_a_named_origin_may_call_the_api_with_the_token(folder):
    access = guard.Access("a-token-of-ours", (), ["https://claims.example"])
    client = TestClient(create_app(bm.Gallery.open(folder), {}, access), "http://localhost")
    ours = {"origin": "https://claims.example", "sec-fetch-site": "cross-site"}
    asking = {
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization",
    }
    assert client.options("/api/remove", headers=ours | asking).status_code == 200
    assert client.get("/api/animals", headers=ours).status_code == 401
    ours["authorization"] = "Bearer a-token-of-ours"
    assert (
        client.get("/api/animals", headers=ours).headers["access-control-allow-origin"]
        == ours["origin"]
    )
    assert client.post("/trash/empty", headers=ours).status_code == 403
    assert (
        client.get("/api/animals", headers=ours | {"origin": "https://evil.example"}).status_code
        == 403
    )


def test_cases_are_kept_for_their_time_and_open_reviews_longer(client, folder, views):
    keys = [
        client.post("/api/identify", files=files(views(2)), data={"query": "1"}).headers["x-case"]
    ]
    keys += [
        client.post("/api/verify", files=files(views(2)), data={"animal": "0002"}).headers["x-case"]
    ]
    for days, statuses in ((29, [200, 200]), (31, [404, 200]), (181, [404, 404])):
        for path in folder.glob(".bovid/cases/*/*"):
            os.utime(path, (time.time() - days * 86_400,) * 2)
        again = TestClient(
            create_app(bm.Gallery.open(folder), {}, guard.Access()), "http://localhost"
        )
        assert [again.get(f"/cases/{key}").status_code for key in keys] == statuses


def test_photos_are_served_by_opaque_id_and_without_gps(client, folder):
    with Image.open(folder / "0001/1.jpg") as image:
        exif = image.getexif()
        exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (52, 1, 2)
        image.save(folder / "0001/0.jpg", exif=exif, comment="Home Farm")
    [own] = client.get("/api/animals", params={"animal": "0001"}).json()["animals"]
    served = client.get(f"/api/photos/{own['photo_ids'][0]}").content
    assert not Image.open(io.BytesIO(served)).getexif()
    assert b"Home Farm" not in served
    for name in ("0001%2F1.jpg", "..%2F0001%2F1.jpg", "0" * 24):
        assert client.get(f"/api/photos/{name}").status_code == 404


@pytest.mark.parametrize(
    ("path", "request_", "status"),
    [
        ("identify", {"files": [("photos", ("a.jpg", b"no photo"))]}, 400),
        ("identify", {"files": [("photos", ("a.jpg", b"x"))], "data": {"method": "guess"}}, 400),
        ("identify", {"files": [("photos", ("a.jpg", b"x"))] * 33}, 413),
        ("identify", {"data": {"photos": "text"}}, 422),
        (
            "identify",
            {
                "content": b"--x\r\nbroken",
                "headers": {"content-type": "multipart/form-data; boundary=x"},
            },
            422,
        ),
        ("remove", {"json": {"animal": "nobody"}}, 400),
        ("remove", {"json": {"animal": 1}}, 422),
        ("remove", {"json": {"animal": "0001", "photo": "1.jpg"}}, 422),
        ("remove", {"json": {"animal": "0001"}, "params": {"photos": "1.jpg"}}, 422),
        ("identify", {"files": [("photos", ("a.jpg", b"x"))], "data": {"rate": "1"}}, 422),
        (
            "remove",
            {
                "content": json.dumps({"animal": "\ud800"}),
                "headers": {"content-type": "application/json"},
            },
            400,
        ),
        ("remove", {"json": {"animal": "x" * 200_000}}, 413),
        ("remove", {"content": iter([b" " * 60_000] * 2)}, 413),
        ("decide", {"json": {"decision": "yes", "case": "gone"}}, 404),
    ],
)
def test_bad_requests_get_a_reason(client, path, request_, status):
    response = client.post(f"/api/{path}", **request_)
    assert (response.status_code, list(response.json())) == (status, ["error", "code"])


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "evil.example"},
        {"host": "localhost.evil.example"},
        {"host": "["},
        {"origin": "http://evil.example"},
        {"origin": "http://localhost:81"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_other_sites_cannot_call_it(client, folder, headers):
    assert client.post("/api/remove", json={"animal": "0001"}, headers=headers).status_code == 403
    assert client.get("/api/animals", headers=headers).status_code == 403
    assert (folder / "0001").exists()


def test_a_full_queue_is_refused_at_once(client, views, monkeypatch):
    monkeypatch.setitem(guard.MAX_QUEUE, "POST", 1)
    entered, leave, identify = threading.Event(), threading.Event(), bm.Gallery.identify
    monkeypatch.setattr(
        bm.Gallery,
        "identify",
        lambda *photos, **given: (entered.set(), leave.wait(20), identify(*photos, **given))[2],
    )
    with ThreadPoolExecutor() as pool:
        first = pool.submit(client.post, "/api/identify", files=files(views(1)))
        entered.wait(20)
        assert client.post("/api/identify", files=files(views(1))).status_code == 429
        assert client.get("/api/health").status_code == 200
        leave.set()
    assert first.result().status_code == 200


def test_a_token_is_needed_for_everything(serve, tmp_path):
    address = serve(tmp_path / "herd", "--allow-host", "barn.example")
    base, token = address.split("?token=")
    with httpx2.Client(base_url=base, trust_env=False) as client:
        for path in (
            "/",
            "/api/health",
            "/openapi.json",
            "/?token=wrong",
            f"/api/health?token={token}",
        ):
            assert client.get(path).status_code == 401
        assert (
            client.get("/api/health", headers={"authorization": f"Bearer {token}"}).status_code
            == 200
        )
        assert client.get(address).headers["location"] == "/"
        assert client.get("/api/health", headers={"host": "barn.example"}).status_code == 200


def test_another_host_gets_a_token_and_a_qr_code(tmp_path, monkeypatch):
    create = server.socket.create_server
    monkeypatch.setattr(
        server.socket, "create_server", lambda address, family: create(("127.0.0.1", 0))
    )
    opened = server.Server(bm.Gallery.open(tmp_path), {}, "192.0.2.7", 0, None, ())
    opened._socket.close()
    assert len(opened.addresses[0].split("?token=")[1]) >= 24
    assert "█" in opened.qr_code


def test_scripts_are_served_as_scripts_whatever_the_registry_says(folder):
    mimetypes.add_type("text/plain", ".js")
    app = create_app(bm.Gallery.open(folder), {}, guard.Access())
    response = TestClient(app, "http://localhost").get("/static/main.js")
    assert response.headers["content-type"].startswith("text/javascript")


def stalled_upload(address):
    connection = socket.create_connection(("127.0.0.1", httpx2.URL(address).port), timeout=60)
    connection.sendall(
        b"POST /api/identify HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9999\r\n"
        b"content-type: multipart/form-data; boundary=x\r\n\r\n--x\r\n"
    )
    return connection


def test_stalled_uploads_block_neither_others_nor_ctrl_c(folder, views, capfd):
    with serving(folder) as (address, process), ExitStack() as stack:
        with httpx2.Client(base_url=address, trust_env=False, timeout=60) as client:
            client.get("/api/health")
            for _ in range(40):
                stack.enter_context(stalled_upload(address))
            assert client.post("/api/identify", files=files(views(1))).status_code == 200
        process.send_signal(signal.SIGINT)
        process.wait(guard.STALL_SECONDS * 0.75)
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.parametrize("pause", [60, 0.05], ids=["silent", "trickling"])
def test_a_stalled_upload_times_out(client, monkeypatch, pause):
    monkeypatch.setattr(guard, "STALL_SECONDS", 0.2)
    headers = [(b"host", b"localhost"), (b"content-type", b"application/json")]
    scope = {"type": "http", "method": "POST", "path": "/api/remove", "query_string": b""}
    sent = []

    async def receive():
        await asyncio.sleep(pause)
        return {"type": "http.request", "body": b" ", "more_body": True}

    async def send(message):
        sent.append(message)

    client.portal.call(asyncio.wait_for, client.app(scope | {"headers": headers}, receive, send), 9)
    assert sent[0]["status"] == 408
