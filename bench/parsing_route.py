"""`asppolicy`, with one more route on its server: the baseline, which only parses the body."""

from fastapi import Request

from asp_policy._cli import main
from asp_policy._server import app

_create_app = app.create_app


def _with_baseline(*arguments):
    gate = _create_app(*arguments)
    made = gate.app

    @made.post("/parse")
    async def parse(request: Request):
        return {"keys": len(await request.json())}

    made.router.routes.insert(0, made.router.routes.pop())  # so that it pays for no other route's match
    return gate


if __name__ == "__main__":
    app.create_app = _with_baseline
    main()
