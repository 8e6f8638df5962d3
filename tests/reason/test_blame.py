from asp_policy import Policy

TWO_LOOPS = """
%@ input a: bool
%@ output ok: bool
%@ rule fine
ok.
%@ rule guilty
p :- a, not p.
%@ rule harmless
q :- not q, not r.
r :- not s.
s :- not r, not q.
"""


def test_check_and_lint_blame_only_the_loop_that_has_no_answer_set():
    policy = Policy.parse(TWO_LOOPS)
    (conflict,) = (finding for finding in policy.lint().findings if finding.code == "conflict")
    for text in policy.check("ok", {}).reason, conflict.message:
        assert text.endswith(": rule `guilty` is in a loop that defeats itself")
