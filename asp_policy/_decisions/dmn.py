"""Reads the XML of DMN 1.1 to 1.5, whose versions differ mostly in their namespaces."""

from __future__ import annotations

import os
from dataclasses import replace
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from asp_policy._base.errors import error
from asp_policy._decisions.definitions import (
    HIT_POLICIES,
    SCALARS,
    Column,
    Context,
    DataType,
    Decision,
    Definitions,
    Expression,
    Function,
    Invocation,
    Logic,
    Row,
    Table,
    Untranslatable,
)

_OTHER_LOGIC = ("list", "relation", "functionDefinition", "conditional", "filter", "for", "every", "some")


def read_dmn(data: bytes, file: str) -> Definitions:
    class Builder(TreeBuilder):
        def doctype(self, *_: object) -> None:
            raise error("file", f"`{file}` declares XML entities, which no DMN model needs")

    parser = XMLParser(target=Builder())
    try:
        parser.feed(data.lstrip())
        root = parser.close()
    except (ParseError, ValueError, LookupError) as problem:
        raise error("syntax", f"`{file}` is not well-formed XML: {problem}") from None
    namespace, brace, tag = root.tag.rpartition("}")
    if tag != "definitions" or root.find(f"{namespace}{brace}decision") is None:
        raise error("file", f"`{file}` is not a DMN model with a decision")
    for element in root.iter():  # those of a vendor's extensions keep their namespace, and are never found
        element.tag = element.tag.removeprefix(namespace + brace)
    try:
        return _Reader(root, os.path.basename(file)).definitions()
    except RecursionError:
        raise error("too-large", f"the elements of `{file}` are nested too deep") from None


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _name(element: Element | None) -> str:
    return "" if element is None else " ".join(element.get("name", "").split())


class _Reader:
    def __init__(self, root: Element, file: str) -> None:
        self._root, self._file = root, file
        self._items = {_name(item): item for item in root.findall("itemDefinition")}
        self._types: dict[str, DataType] = {}

    def definitions(self) -> Definitions:
        root, found = self._root, Definitions(_name(self._root))
        seen = set()
        for element in root:
            variable = element.find("variable")
            name = _name(variable) or _name(element) or element.get("id", "")
            if element.tag not in ("inputData", "decision", "businessKnowledgeModel"):
                continue
            if name in seen:
                raise error("duplicate-key", f"two elements of `{self._file}` are called `{name}`")
            seen.add(name)
            if element.tag == "inputData":
                found.inputs[name] = self._type_of(variable)
                found.questions[name] = _text(element, "description")
            elif element.tag == "decision":
                place, declared = f"{self._file}, decision {name}", self._type_of(variable)
                description = _text(element, "description") or _text(element, "question")
                aliases = _name(element), element.get("id", "")  # Camunda knows a decision by its id
                logic = self._logic(element, place, declared)
                found.decisions.append(Decision(name, declared, logic, place, description, aliases))
            elif (body := element.find("encapsulatedLogic")) is not None:
                parameters = {_name(one): self._type_of(one) for one in body.findall("formalParameter")}
                place = f"{self._file}, function {name}"
                logic = self._logic(body, place, DataType())
                if (kind := body.get("kind", "FEEL")) != "FEEL":
                    logic = Untranslatable(f"it is written in {kind}", place=place)
                found.functions[name] = Function(parameters, logic)
        return found

    def _type_of(self, element: Element | None) -> DataType:
        return self._type("" if element is None else element.get("typeRef", ""))

    def _type(self, reference: str) -> DataType:
        name = reference if reference in self._items else reference.rpartition("}")[2].rpartition(":")[2]
        if name not in self._items or reference.startswith("feel:"):
            return DataType("" if name.lower() == "any" else SCALARS.get(name.lower(), name))
        if name not in self._types:
            self._types[name] = DataType(name)  # for a type that holds itself
            self._types[name] = self._item(self._items[name])
        return self._types[name]

    def _item(self, item: Element) -> DataType:
        fields = {_name(part): self._item(part) for part in item.findall("itemComponent")}
        base = DataType("record", fields=fields) if fields else self._type(_text(item, "typeRef"))
        allowed = _text(item, "allowedValues/text") or _text(item, "typeConstraint/text") or base.allowed
        return replace(base, allowed=allowed, is_list=base.is_list or item.get("isCollection") == "true")

    def _logic(self, parent: Element, place: str, declared: DataType) -> Logic:
        for element in parent:
            for part in (self._root, *element.iter()):
                if "feel" not in (language := part.get("expressionLanguage", "feel")).lower():
                    return Untranslatable(f"it is written in {language}, and not in FEEL", place=place)
            match element.tag:
                case "literalExpression":
                    return Expression(_text(element, "text"), place)
                case "decisionTable":
                    return self._table(element, place, declared)
                case "context":
                    entries = []
                    for entry in element.findall("contextEntry"):
                        name = _name(variable := entry.find("variable"))
                        own = self._type_of(variable) if name else declared
                        entries.append((name, self._logic(entry, f"{place}, entry {name or 'result'}", own)))
                    return Context(entries)
                case "invocation":
                    arguments = {
                        _name(binding.find("parameter")): self._logic(binding, place, DataType())
                        for binding in element.findall("binding")
                    }
                    return Invocation(_text(element, "literalExpression/text"), arguments, place)
                case tag if tag in _OTHER_LOGIC:
                    return Untranslatable(f"a boxed `{tag}` is not supported", place=place)
        return Untranslatable("it has no logic", place=place)

    def _table(self, table: Element, place: str, declared: DataType) -> Logic:
        hit_policy = table.get("hitPolicy", "unique").lower().replace("_", " ")
        if hit_policy == "collect":
            hit_policy = f"collect {table.get('aggregation', '').lower()}".strip()
        if hit_policy not in HIT_POLICIES.values():
            return Untranslatable(f"`{hit_policy}` is no hit policy", place=place)
        inputs, outputs, rows = [], [], []
        for one in table.findall("input"):
            text = _text(one, "inputExpression/text")
            name = one.get("label") or text
            own = replace(self._type_of(one.find("inputExpression")), allowed=_text(one, "inputValues/text"))
            inputs.append(Column(name, own, Expression(text, f"{place}, column {name}")))
        for one in (columns := table.findall("output")):
            name, own = _name(one) or one.get("label", ""), self._type_of(one)
            whole = declared.fields.get(name, DataType()) if len(columns) > 1 else declared
            allowed = _text(one, "outputValues/text") or own.allowed or whole.allowed
            default = Expression(_text(one, "defaultOutputEntry/text"), f"{place}, default {name}".strip())
            outputs.append(Column(name, DataType(own.kind or whole.kind, allowed), default))
        for number, rule in enumerate(table.findall("rule"), 1):
            row, cells = f"{place}, rule {number}", []
            for tag, heads in (("inputEntry", inputs), ("outputEntry", outputs)):
                if len(entries := rule.findall(tag)) != len(heads):
                    return Untranslatable("it does not have one entry for each column", place=row)
                cells.append(
                    [
                        Expression(_text(entry, "text"), f"{row}, {head.name or 'output'}")
                        for entry, head in zip(entries, heads, strict=True)
                    ]
                )
            notes = [_text(rule, "description"), *(_text(n, "text") for n in rule.findall("annotationEntry"))]
            rows.append(Row(number, row, cells[0], cells[1], " ".join(filter(None, notes))))
        return Table(hit_policy, inputs, outputs, rows, place)
