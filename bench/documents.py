"""Users, teams, folders and documents for `rules/documents.lp`, and the same world for Cedar."""

import json
import random
from collections import defaultdict
from functools import cache

DEPTH = 6

CEDAR_POLICIES = """
permit (principal, action, resource) when { resource.owner == principal };
permit (principal, action, resource) when { principal in resource.teams };
forbid (principal, action, resource) when { principal.blocked };
"""


def _tree(rng, prefix, roots, branching):
    """The nodes, and each with its parent."""
    level = [f"{prefix}{at}" for at in range(roots)]
    nodes, edges = list(level), []
    for _ in range(DEPTH - 1):
        children = [(f"{prefix}{len(nodes) + at}", rng.choice(level)) for at in range(len(level) * branching)]
        level = [child for child, _ in children]
        nodes += level
        edges += children
    return nodes, edges


def tables(documents, users=10_000):
    """A folder holds about ten documents. Each user is in two teams, and one in a hundred is blocked."""
    rng = random.Random(0)
    teams, subteams = _tree(rng, "team_", 16, 2)
    folders, inside = _tree(rng, "folder_", max(1, documents // 3640), 3)
    people, docs = [f"user_{at}" for at in range(users)], [f"doc_{at}" for at in range(documents)]
    shared = rng.sample(folders, len(folders) // 2) + rng.sample(docs, documents // 10)
    return {
        "member": [(user, team) for user in people for team in rng.sample(teams, 2)],
        "subteam": subteams,
        "inside": inside + [(doc, rng.choice(folders)) for doc in docs],
        "shared_with": [(item, rng.choice(teams[: rng.choice([48, len(teams)])])) for item in shared],
        "owner": [(doc, rng.choice(people)) for doc in docs],
        "blocked": [(user,) for user in people[::100]],
    }


def cases(rows, count):
    """One in four is asked by the document's owner, and the rest by anyone."""
    rng = random.Random(1)
    owned = rng.choices(rows["owner"], k=count)
    return [
        {"user": rng.choice(rows["member"])[0] if at % 4 else owner, "doc": doc}
        for at, (doc, owner) in enumerate(owned)
    ]


def cedar_entities(rows):
    """As JSON. Cedar cannot follow folders to teams, so each document's teams are worked out for it."""
    groups = {name: defaultdict(list) for name in ("member", "subteam", "inside", "shared_with")}
    for name, group in groups.items():
        for key, value in rows[name]:
            group[key].append(value)

    @cache
    def teams_of(item):
        return frozenset(groups["shared_with"][item]).union(*map(teams_of, groups["inside"][item]))

    def entity(kind, name, attributes, parents=()):
        return {
            "uid": uid(kind, name),
            "attrs": attributes,
            "parents": [uid("Team", team) for team in parents],
        }

    def uid(kind, name):
        return {"type": kind, "id": name}

    blocked = {user for (user,) in rows["blocked"]}
    entities = [entity("Team", team, {}, parents) for team, parents in groups["subteam"].items()]
    entities += [
        entity("User", user, {"blocked": user in blocked}, own) for user, own in groups["member"].items()
    ]
    for doc, owner in rows["owner"]:
        teams = [{"__entity": uid("Team", team)} for team in sorted(teams_of(doc))]
        entities.append(entity("Doc", doc, {"owner": {"__entity": uid("User", owner)}, "teams": teams}))
    return json.dumps(entities)


def cedar_decider(cedarpy, entities):
    policies, parsed = cedarpy.PolicySet.from_str(CEDAR_POLICIES), cedarpy.Entities.from_json_str(entities)

    def allowed(facts):
        request = {
            "principal": {"type": "User", "id": facts["user"]},
            "action": {"type": "Action", "id": "read"},
            "resource": {"type": "Doc", "id": facts["doc"]},
        }
        return cedarpy.is_authorized(request, policies, parsed).allowed

    return allowed
