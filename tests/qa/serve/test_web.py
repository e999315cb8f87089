import http.client
import json
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from wilkins.qa.serve.web import MAX_REQUEST_BYTES

expect.set_options(timeout=30_000)


@pytest.fixture
def port(manuals):
    command = ["qa", "serve", "--in", manuals, "--port", "0", "--allow-host", "docs.example"]
    with subprocess.Popen(
        [sys.executable, "-m", "wilkins", *command], stdout=subprocess.PIPE, encoding="utf-8"
    ) as server:
        try:
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", server.stdout.readline())[1])
        finally:
            server.kill()


def request(port, path, body=None, headers=()):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(
            "GET" if body is None else "POST",
            path,
            json.dumps(body) if isinstance(body, dict) else body,
            {"Content-Type": "application/json", **dict(headers)},
        )
        response = connection.getresponse()
        is_json = response.getheader("Content-Type") == "application/json"
        return response.status, json.load(response) if is_json else response.read()
    finally:
        connection.close()


def test_a_quote_is_a_span_of_the_served_document(port):
    _, reply = request(port, "/api/ask", {"question": "烤箱的最高温度是多少？"})
    assert reply["citations"] == ["烤箱.md"]
    evidence = reply["evidence"][0]
    span = {"doc_id": "烤箱.md", "start": evidence["start"], "limit": len(evidence["quote"])}
    assert request(port, f"/api/document?{urlencode(span)}")[1]["text"] == evidence["quote"]

    _, found = request(port, "/api/search", {"question": "lamp bulb", "k": 1})
    assert [hit["doc_id"] for hit in found["hits"]] == ["lamp.txt"]
    _, listed = request(port, "/api/documents?start=1&limit=1")
    assert (len(listed["documents"]), listed["total"]) == (1, 3)


def test_only_indexed_documents_are_served(port, manuals):
    for doc_id in ("../outside.txt", ".private/diary.txt", manuals / "lamp.txt", "", "\0"):
        assert request(port, f"/api/document?{urlencode({'doc_id': doc_id})}")[0] == 404
    assert request(port, "/lamp.txt")[0] == 404
    assert request(port, "/api/document?doc_id=lamp.txt")[0] == 200
    (manuals / "lamp.txt").unlink()
    assert request(port, "/api/document?doc_id=lamp.txt")[0] == 404


def test_bad_requests_are_refused(port):
    for host, status in [("other.example", 400), ("docs.example", 200), (f"localhost:{port}", 200)]:
        assert request(port, "/api/documents", headers={"Host": host})[0] == status
    too_long = {"Content-Length": str(MAX_REQUEST_BYTES + 1)}
    assert request(port, "/api/ask", b"{}", too_long)[0] == 413
    assert request(port, "/api/ask", {"question": "?"}, {"Content-Type": "text/plain"})[0] == 415
    for body in (b"{", b"\xff", b"[]", b"[" * 100_000, {"question": 1}):
        status, reply = request(port, "/api/ask", body)
        assert status == 400
        assert "question" in reply["error"]
    for k in (0, "5", True, 10**6):
        assert request(port, "/api/search", {"question": "lamp", "k": k})[0] == 400
    for query in ("start=-1", "limit=many", f"start={10**30}"):
        assert request(port, f"/api/documents?{query}")[0] == 400
    assert request(port, "/api/ask", {"question": "kettle \ud83d litres?"})[0] == 200


def test_twenty_clients_each_see_their_own_change_to_the_folder(port, manuals):
    def client(number):
        name = f"pump-zq{number}"
        for bar in (100 + number, 200 + number):
            (manuals / f"{name}.txt").write_text(f"The pressure of {name} is {bar} bar.")
            status, reply = request(port, "/api/ask", {"question": f"Pressure of {name}?"})
            assert status == 200
            assert f"{name} is {bar} bar" in reply["answer"]
        (manuals / f"{name}.txt").unlink()

    with ThreadPoolExecutor(20) as clients:
        list(clients.map(client, range(20)))
    assert request(port, "/api/documents")[1]["total"] == 3


def test_a_port_in_use_is_one_error(wilkins, manuals):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = wilkins("qa", "serve", "--in", manuals, "--port", taken.getsockname()[1])
    assert run.status == 1
    assert "--port" in run.err


def ask_on_page(browser, port, question):
    page = browser.new_page(locale="en-GB")
    page.goto(f"http://127.0.0.1:{port}/")
    expect(page.locator("#count")).to_contain_text("documents")
    page.fill("#question", question)
    page.press("#question", "Enter")
    return page


def test_a_citation_opens_its_quote_deep_in_a_long_document(browser, port, manuals):
    filler = "Nothing to see here 🙂.\n\n" * 1500
    quote = "The toaster has 4 slots."
    (manuals / "toaster.txt").write_text(f"{filler}{quote}\n\n{filler}", encoding="utf-8")
    page = ask_on_page(browser, port, "How many slots does the toaster have?")
    page.locator("#evidence button").first.click()
    expect(page.locator("mark")).to_contain_text(quote)
    expect(page.locator("mark")).to_be_in_viewport()
    page.click("#whole")
    expect(page.locator("#whole")).to_be_hidden()
    expect(page.locator("mark")).to_be_in_viewport()

    page.keyboard.press("Escape")
    expect(page.locator("#reader")).to_be_hidden()
    (manuals / "toaster.txt").write_text("Withdrawn.")
    page.keyboard.press("Enter")
    expect(page.locator("#place")).to_contain_text("has changed")
    expect(page.locator("mark")).to_have_count(0)


def test_markup_in_a_document_stays_text(browser, port, manuals):
    markup = "<img src=x onerror=alert(1)>"
    (manuals / "fridge &amp; co.txt").write_text(f"The fridge label reads {markup} in red.")
    page = ask_on_page(browser, port, "What does the fridge label read?")
    page.locator("#evidence button").first.click()
    for part in ("#answer", "#evidence", "mark"):
        expect(page.locator(part)).to_contain_text(markup)
    expect(page.locator("#place")).to_contain_text("fridge &amp; co.txt")
    expect(page.locator("img")).to_have_count(0)
