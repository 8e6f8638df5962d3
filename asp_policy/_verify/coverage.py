"""Which words of an answer a reading leaves unaccounted for. The model's own list is only a start."""

from __future__ import annotations

from collections.abc import Iterator

from asp_policy._model.model import NUMERIC, Facts
from asp_policy._verify import words
from asp_policy._verify.evidence import Evidence, named
from asp_policy._verify.passages import Quantity
from asp_policy._verify.results import Doubt
from asp_policy._verify.statements import StatedClaim, asks_plainly, verdict_clauses
from asp_policy._verify.support import is_denial, leaves, member_of, name_of

_QUALIFYING = (
    words.CONDITIONS | words.NECESSITIES | words.HEDGES | {"but", "long", "after", "first", "subject"}
)


def uncovered(answer: Evidence, statements: list[StatedClaim], pleasantries: list[range]) -> set[int]:
    """The words in no quotation, and the clauses in one that its logic does not speak of."""
    passage = answer.passage
    quoted = {n for statement in statements for part in statement.parts for n in part.at}
    polite = {n for stretch in pleasantries for n in stretch}
    supposing = {n for s in statements for part in s.conditions for c in passage.clauses(part.at) for n in c}
    spare = [statement.findings.unnamed for statement in statements]
    left: set[int] = set()
    for clause in passage.clauses(range(len(passage.words))):
        joints = words.CONNECTIVES | (
            words.CONDITIONS | {"only", "long"} if clause.start in supposing else set()
        )
        if polite.intersection(clause) and is_courtesy(answer, clause):
            joints |= {passage.words[n].text for n in polite.intersection(clause)}
        elif quoted.intersection(clause):
            # Words that say nothing may fall outside a quotation; the clause is read whole in any case.
            joints |= words.FILLER | words.ASIDES
            if not (is_courtesy(answer, clause) or _is_restated(answer, clause, statements, spare)):
                left.update(clause)
        if any(n not in quoted and passage.words[n].text not in joints for n in clause):
            left.update(n for n in clause if n not in quoted)
    return left


def is_courtesy(answer: Evidence, clause: range) -> bool:
    """Only known courtesies pass, so no number, negation or term of the policy can ride along."""
    passage = answer.passage
    around = passage.sentences(clause)
    start, end = passage.words[around[0]].start, passage.words[around[-1]].end
    stock = {
        n for match in words.STOCK.finditer(passage.plain, start, end) for n in passage.between(*match.span())
    }
    rest = [n for n in clause if n not in stock and passage.words[n].text not in words.FILLER]
    names = frozenset().union(*map(named, answer.vocabulary.subjects))
    polite = words.COURTESY.issuperset(passage.said(rest)) and names.isdisjoint(passage.stems(rest))
    return polite and bool(rest or stock.intersection(clause))


def _is_restated(answer: Evidence, clause: range, statements: list[StatedClaim], spare: list[int]) -> bool:
    passage, subjects = answer.passage, answer.vocabulary.subjects
    if verdict_clauses(passage, clause) or (words.CONNECTIVES | words.ASIDES).issuperset(
        passage.said(clause)
    ):
        return True
    covering = [n for n, s in enumerate(statements) if any(set(p.at).intersection(clause) for p in s.parts)]
    if any(statements[n].findings.matched.intersection(clause) for n in covering):
        return True
    if _is_setting(answer, clause) and any(
        statements[n].findings.matched.intersection(passage.sentences(clause)) for n in covering
    ):
        return True
    for n in covering:
        if statements[n].findings.doubts:
            return True  # and is reported as that
        needed = any(map(answer.demands, statements[n].findings.matched))
        if needed and any(answer.mentions(clause, subjects[name].terms) for name in statements[n].names):
            return True
        if spare[n] and answer.mentions(clause, answer.vocabulary.terms):
            spare[n] -= 1
            return True
    return False


def _is_setting(answer: Evidence, clause: range) -> bool:
    """As `for a loan of 320,000` is. What it names is held against the facts by `omissions`."""
    opening = answer.passage.words[clause.start].text
    if opening not in ("for", "at", "on", "with", "as", "in", "when", "while"):
        return False
    subjects = answer.vocabulary.subjects
    inputs = [subjects[name] for name in answer.vocabulary.model.inputs]
    names = [named(s.name) if s.type.kind == "bool" else named(" ".join(s.type.members)) for s in inputs]
    spoken = answer.within(clause) or any(answer.mentions(clause, terms) for terms in names)
    return bool(spoken) and not (answer.negations(clause) or answer.strange(clause))


def omissions(
    answer: Evidence, question: Evidence, statements: list[StatedClaim], facts: Facts
) -> Iterator[Doubt]:
    """What lies inside the quotations, and is in none of the logic."""
    passage = answer.passage
    used = set().union(*(statement.findings.used for statement in statements))
    for statement in statements:
        if statement.findings.doubts:
            continue
        stretch = sorted({n for part in statement.parts for n in part.at})
        for quantity in answer.within(stretch):
            if quantity.figure and quantity not in used and not _is_known(answer, quantity, facts):
                message = f"no claim accounts for the “{passage.quote(quantity.at)}”"
                yield Doubt("claim", message, statement.quote)
        for clause in passage.clauses(stretch):
            covering = [s for s in statements if any(set(part.at).intersection(clause) for part in s.parts)]
            if name := next(_left_out(answer, clause, covering, facts), None):
                yield Doubt(
                    "claim", f"the words speak of `{name}`, and the logic does not", passage.quote(clause)
                )
            elif problem := _foreign(answer, question, clause, covering):
                yield Doubt("claim", problem, passage.quote(clause))
        for clause in verdict_clauses(passage, statement.conclusion.at):
            covering = [s for s in statements if set(s.conclusion.at).intersection(clause)]
            if problem := _unanswered(answer, question, clause, covering):
                yield Doubt("claim", problem, passage.quote(clause))


def _is_known(answer: Evidence, quantity: Quantity, facts: Facts) -> bool:
    """As the price is in `your €900 trip is approved`, if the question gave that price."""
    subjects = answer.vocabulary.subjects
    clause = answer.passage.clauses(quantity.at)[0]
    return quantity.op == "=" and any(
        subject.type.kind in NUMERIC
        and answer.value_of(quantity, subject) == subject.type.as_number(value)
        and (quantity.units or quantity.moment or answer.mentions(clause, subject.own))
        for subject, value in ((subjects[name], value) for name, value in facts.items())
    )


def _left_out(answer: Evidence, clause: range, covering: list[StatedClaim], facts: Facts) -> Iterator[str]:
    """The names that a clause speaks of, and neither the logic nor the facts account for."""
    passage, subjects = answer.passage, answer.vocabulary.subjects
    if is_courtesy(answer, clause):
        return
    names = set().union(*(statement.names for statement in covering))
    explained = frozenset().union(*(subjects[name].terms for name in names))
    matched = set().union(*(statement.findings.matched for statement in covering))
    rest = [n for n in clause if n not in matched and passage.words[n].stem not in explained]
    claimed = (member_of(leaf) for s in covering for leaf in leaves(s.conclusion.formula))
    stems = passage.stems(clause)
    members = named(" ".join(filter(None, claimed))) & stems
    # The `approval` of `the manager's approval` is the input's.
    inputs = map(named, answer.vocabulary.model.inputs)
    unclaimed = passage.stems(rest) - frozenset().union(*(t for t in inputs if len(t) > 1 and t <= stems))
    for name, subject in subjects.items():
        if name in names or "." in name:
            continue
        if not subject.is_input:
            own = named(name)
            said = own <= stems and own & unclaimed and not subject.grounds
        elif subject.type.kind == "bool":
            if members & named(name):
                continue  # `the itemized receipt is missing` is `reasons(receipt)`
            terms = subject.own - words.terms(words.COMMON)
            signs = [_passing_sign(answer, n, terms, matched) for n in answer.mentions(rest, terms)]
            said = any(name not in facts or sign != (facts[name] != subject.inverted) for sign in signs)
        else:
            value = facts.get(name)
            others = [
                m for m in subject.type.members if m != value and named(m) and words.ABSENCES.isdisjoint([m])
            ]
            held = value if isinstance(value, frozenset) else ()
            said = any(set(answer.member_at(clause, subject, m)) & set(rest) for m in others if m not in held)
        if said:
            yield name


def stands_alone(answer: Evidence, statement: StatedClaim, untranslated: set[int], facts: Facts) -> bool:
    """Whether the words bear a claim, and nothing that its logic leaves out could be a condition of it."""
    passage, inputs = answer.passage, answer.vocabulary.model.inputs
    own = statement.findings.matched or set(statement.conclusion.at)
    sentence = passage.sentences(statement.conclusion.at)
    for clause in passage.clauses(sorted({*sentence, *untranslated})):
        names = _left_out(answer, clause, [statement], facts)
        if any(name in inputs and inputs[name].type.kind == "bool" for name in names):
            return False
        denies = clause.start in sentence and clause.start in untranslated and answer.negations(clause)
        if own.isdisjoint(clause) and (denies or _QUALIFYING.intersection(passage.said(clause))):
            return False
    return not statement.findings.doubts


def _passing_sign(answer: Evidence, place: int, terms: frozenset[str], matched: set[int]) -> bool:
    """In `you cannot travel abroad`, the claim has used up the negation, and the trip is abroad."""
    (clause,) = answer.passage.clauses([place])
    start = max((n + 1 for n in range(clause.start, place) if n in matched), default=clause.start)
    return (answer.passage.words[place].stem in terms) != bool(answer.negations(range(start, place)))


def _foreign(answer: Evidence, question: Evidence, clause: range, covering: list[StatedClaim]) -> str | None:
    """Words from neither the policy nor the question, like those that end `approved with a free upgrade`."""
    vocabulary = answer.vocabulary
    if is_courtesy(answer, clause) or any(statement.findings.unnamed for statement in covering):
        return None
    strange = answer.strange(clause, frozenset(word.stem for word in question.passage.words))
    # What only repeats a fact is never put to the policy, so there one such word is too many.
    repeating = vocabulary.model.outputs and all(s.names <= vocabulary.model.inputs.keys() for s in covering)
    if len(strange) > (not repeating):
        return f"no claim accounts for “{' '.join(strange)}”"
    return None


def _unanswered(
    answer: Evidence, question: Evidence, clause: range, covering: list[StatedClaim]
) -> str | None:
    """A `yes` must be restated as what was asked, and not be swept into the claim beside it."""
    passage, subjects = answer.passage, answer.vocabulary.subjects
    sentence = passage.clauses(passage.sentences(clause))
    hedged = any(
        not words.CONDITIONS.isdisjoint(passage.said(c)[:3]) or "long" in passage.said(c) for c in sentence
    )
    direct = [s for s in covering if hedged or all(part.asserted for part in s.conditions)]
    said = [leaf for statement in direct for leaf in leaves(statement.conclusion.formula)]
    outputs = answer.vocabulary.model.outputs
    asked = question.passage.asked()
    stems = question.passage.stems(n for c in asked for n in c)
    wanted = {name for name in outputs if named(name) & subjects[name].own & stems}
    described = {name for name in outputs if wanted and subjects[name].own & stems}
    borrowed = set().union(*(statement.findings.borrowed for statement in direct))
    if not all(asks_plainly(question, c) for c in asked):
        return None if covering else "no claim says what this replies to"
    said = [leaf for leaf in said if name_of(leaf) in (described or outputs or subjects)]
    negative = bool(answer.negations(clause))
    plain = [leaf for leaf in said if subjects[name_of(leaf)].type.kind == "bool"]
    if not said or (
        plain == said and not any(is_denial(p) == negative or subjects[name_of(p)].denying for p in said)
    ):
        return "no claim says what this replies to"
    numbers = [q for c in asked for q in question.within(c) if q.figure]
    used = {(q.value, q.moment) for statement in direct for q in statement.findings.used}
    figures = wanted and all(subjects[name].type.kind in NUMERIC for name in wanted)
    held = any(q in borrowed or (q.value, q.moment) in used for q in numbers)
    return (
        "it agrees with a figure that no claim holds"
        if figures and numbers and not (negative or held)
        else None
    )
