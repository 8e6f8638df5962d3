"""The results of cases, as JUnit XML."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from asp_policy._analysis.cases.report import failure_text, mismatch_text, safe_lines
from asp_policy._analysis.cases.results import CaseResult, Run, TestResult
from asp_policy._base.errors import printable


def junit_xml(run: Run) -> str:
    """XML cannot hold most control characters even when escaped, so they are spelt out."""
    root = Element("testsuites", name="asppolicy")
    for result in run.results or [TestResult({"name": "asppolicy"}, None, reason=run.reason)]:
        name, file = printable(str(result.policy["name"])), printable(result.file or "")
        suite = SubElement(root, "testsuite", name=name, file=file)
        # A report with no test in it reads as a success, so a run of no cases is given one that fails.
        for case in result.cases or [CaseResult("no case ran", 1, result.status, explanation=result.reason)]:
            test = SubElement(
                suite, "testcase", name=printable(case.name), classname=name, file=file, line=str(case.line)
            )
            if not case:
                cause = safe_lines(case.explanation or case.outcome).partition("\n")[0]
                message = "; ".join(map(mismatch_text, case.mismatches)) or cause
                tag = "failure" if case.outcome == "failed" else "error"
                SubElement(test, tag, type=case.outcome, message=message).text = failure_text(case)
    for element in [root, *root]:
        for attribute, tag in ("tests", "testcase"), ("failures", "failure"), ("errors", "error"):
            element.set(attribute, str(len(list(element.iter(tag)))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
