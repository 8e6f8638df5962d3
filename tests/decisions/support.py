"""DMN models from a few lines, a plain evaluator of tables, and the same tables for ZEN."""

import json
from fractions import Fraction
from xml.sax.saxutils import escape, quoteattr

from asp_policy import import_decisions

NAMESPACE = "https://www.omg.org/spec/DMN/20230324/MODEL/"


def text(tag, content):
    return f"<{tag}><text>{escape(content)}</text></{tag}>" if content is not None else ""


def fact(name, kind):
    variable = f"<variable name={quoteattr(name)} typeRef={quoteattr(kind)}/>"
    return f"<inputData name={quoteattr(name)}>{variable}</inputData>"


def decision(name, logic, kind=""):
    logic = logic if logic.startswith("<") else text("literalExpression", logic)
    variable = f"<variable name={quoteattr(name)} typeRef={quoteattr(kind)}/>"
    return f"<decision name={quoteattr(name)}>{variable}{logic}</decision>"


def function(name, parameters, logic):
    logic = logic if logic.startswith("<") else text("literalExpression", logic)
    formal = "".join(f"<formalParameter name={quoteattr(one)}/>" for one in parameters)
    body = f"<encapsulatedLogic>{formal}{logic}</encapsulatedLogic>"
    return f"<businessKnowledgeModel name={quoteattr(name)}>{body}</businessKnowledgeModel>"


def table(hit_policy, inputs, outputs, rows, allowed=(), defaults=()):
    """`allowed` and `defaults` are by column."""
    allowed, defaults = dict(allowed), dict(defaults)
    kind, _, aggregation = (
        hit_policy.upper().partition(" ") if "collect" in hit_policy else (hit_policy.upper(), 0, "")
    )
    parts = [
        f"<input>{text('inputExpression', n)}{text('inputValues', allowed.get(n))}</input>" for n in inputs
    ]
    for name in outputs:
        more = text("outputValues", allowed.get(name)) + text("defaultOutputEntry", defaults.get(name))
        parts.append(f"<output name={quoteattr(name)}>{more}</output>")
    for row in rows:
        tags = ["inputEntry"] * len(inputs) + ["outputEntry"] * len(outputs)
        parts.append(f"<rule>{''.join(map(text, tags, row))}</rule>")
    return f'<decisionTable hitPolicy="{kind}" aggregation="{aggregation}">{"".join(parts)}</decisionTable>'


def imported(folder, *parts, namespace=NAMESPACE, **options):
    path = folder / "model.dmn"
    path.write_text(f'<definitions xmlns="{namespace}" name="Model">{"".join(parts)}</definitions>', "utf-8")
    result = import_decisions(path, **options)
    assert not result.policy.warnings
    return result


def decided(policy, facts):
    """The outputs' values; or the status, if that is not `ok`."""
    result = policy.decide(facts)
    if result.status != "ok":
        return result.status
    return {name: output.get("value", "unsettled") for name, output in result.outputs.items()}


def zen_table(zen, hit_policy, inputs, outputs, rows):
    """Rows are in FEEL, of which ZEN reads the plain tests alike."""
    names = [*inputs, *outputs]
    content = {
        "hitPolicy": hit_policy,
        "inputs": [{"id": name, "name": name, "field": name} for name in inputs],
        "outputs": [{"id": name, "name": name, "field": name} for name in outputs],
        "rules": [
            {"_id": str(at), **{n: "" if cell == "-" else cell for n, cell in zip(names, row, strict=True)}}
            for at, row in enumerate(rows)
        ],
    }
    nodes = [
        {"id": "in", "type": "inputNode", "name": "in"},
        {"id": "table", "type": "decisionTableNode", "name": "table", "content": content},
        {"id": "out", "type": "outputNode", "name": "out"},
    ]
    edges = [{"id": a, "sourceId": a, "targetId": b} for a, b in (("in", "table"), ("table", "out"))]
    return zen.ZenEngine().create_decision(json.dumps({"nodes": nodes, "edges": edges})).evaluate


def exact(value):
    """Numbers in a result are strings."""
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [exact(item) for item in value]
    return Fraction(value) if isinstance(value, str) and value.lstrip("-")[:1].isdigit() else value
