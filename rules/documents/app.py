"""A document store behind `documents.lp`. Run it with `uvicorn --factory rules.documents.app:create_app`."""

from pathlib import Path
from typing import Annotated

import sqlalchemy as sa
from fastapi import FastAPI, Header, HTTPException

from asp_policy import Policy

TITLES = {
    "budget": "Next year's budget",
    "handbook": "Staff handbook",
    "notes": "Private notes",
    "runbook": "When the site is down",
    "salaries": "Salaries",
}
documents = sa.Table(
    "documents", sa.MetaData(), sa.Column("id", sa.String, primary_key=True), sa.Column("title", sa.String)
)

# This example believes the header. A real application takes the user from its own sign-in.
User = Annotated[str, Header(alias="X-User")]


def create_app() -> FastAPI:
    app = FastAPI()
    policy = Policy.load(Path(__file__).parent.with_suffix(".lp"))
    database = sa.create_engine(
        "sqlite://", poolclass=sa.StaticPool, connect_args={"check_same_thread": False}
    )
    with database.begin() as db:
        documents.create(db)
        db.execute(documents.insert().values(list(TITLES.items())))

    def rows(condition: sa.ColumnElement[bool]) -> list[dict[str, str]]:
        with database.connect() as db:
            return [row._asdict() for row in db.execute(documents.select().where(condition).order_by("id"))]

    def require_access(user: str, doc: str) -> None:
        if not policy.verdict("allowed", {"user": user, "doc": doc}):  # only `valid` is true
            raise HTTPException(403, "You may not read this document.")

    @app.get("/documents")
    def readable(user: User) -> list[dict[str, str]]:
        return rows(policy.where("allowed", {"user": user}, columns={"doc": documents.c.id}))

    @app.get("/documents/{doc}")
    def read(user: User, doc: str) -> dict[str, str]:
        require_access(user, doc)
        return rows(documents.c.id == doc)[0]

    # Any reader may share. A change lasts as long as the process, so a real application also stores it.
    @app.put("/documents/{doc}/teams/{team}", status_code=204)
    def share(user: User, doc: str, team: str) -> None:
        require_access(user, doc)
        policy.data.add("shared_with", [(doc, team)])

    @app.delete("/documents/{doc}/teams/{team}", status_code=204)
    def unshare(user: User, doc: str, team: str) -> None:
        require_access(user, doc)
        policy.data.remove("shared_with", [(doc, team)])

    return app
