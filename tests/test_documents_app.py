"""The example application in rules/documents."""

from fastapi.testclient import TestClient

from rules.documents.app import TITLES, create_app


def readable(client, user):
    """By the list, once the guarded route is shown to agree."""
    headers = {"X-User": user}
    listed = [row["id"] for row in client.get("/documents", headers=headers).json()]
    statuses = {doc: client.get(f"/documents/{doc}", headers=headers).status_code for doc in TITLES}
    assert statuses == {doc: 200 if doc in listed else 403 for doc in TITLES}
    return listed


def test_the_list_and_the_guard_follow_the_data():
    client, path = TestClient(create_app()), "/documents/notes/teams/finance"
    before = ["budget", "handbook", "salaries"]
    assert readable(client, "user_1") == before
    assert readable(client, "user_4") == readable(client, "nobody's") == []
    assert client.put(path, headers={"X-User": "user_1"}).status_code == 403
    assert client.put(path, headers={"X-User": "user_3"}).status_code == 204
    assert readable(client, "user_1") == ["budget", "handbook", "notes", "salaries"]
    assert client.delete(path, headers={"X-User": "user_3"}).status_code == 204
    assert readable(client, "user_1") == before
