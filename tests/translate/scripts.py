"""Scripted replies for `translate`, in the form of the scripts in translations/.

`python -m tests.translate.scripts` makes the worked examples anew from their scripts.
"""

import json
import re
import shutil
from pathlib import Path

import yaml

from asp_policy import ModelClient, translate
from tests.loopback import ScriptedModel

EXAMPLES = Path(__file__).parents[2] / "translations"
NAMES = sorted(path.parent.name for path in EXAMPLES.glob("*/script.yaml"))


def example(name):
    return yaml.safe_load((EXAMPLES / name / "script.yaml").read_text())


def every_fenced(call, label):
    return [text for _, text in re.findall(rf"<({label}-\w+)>\n(.*?)\n</\1>", call.text, re.DOTALL)]


def fenced(call, label):
    return every_fenced(call, label)[-1]


def draft_number(call):
    return int(re.search(r"This is draft (\d+)", call.text)[1])


def rules_reply(rules=(), skipped=(), remove=()):
    blank = {"kind": "rule", "sentences": [], "assumption": ""}
    return {"rules": [blank | rule for rule in rules], "skipped": list(skipped), "remove": list(remove)}


def settings(values):
    return [{"name": n, "value": v if isinstance(v, str) else json.dumps(v)} for n, v in values.items()]


def replies(script):
    """What the loopback server needs to play a script."""

    def reply(call):
        match call.task:
            case "VocabularyReply":
                entries = [{"defined_by": [], "used_in": []} | entry for entry in script.get("entries", [])]
                return {
                    "entries": entries,
                    "vague": script.get("vague", []),
                    "timezone": script.get("timezone", ""),
                    "remove": script.get("remove", []),
                }
            case "DraftReply":
                own = script.get("drafts", {}).get(draft_number(call), [])
                rules = {rule["name"]: rule for rule in [*script.get("rules", []), *own]}
                return rules_reply([r for r in rules.values() if "code" in r], script.get("skipped", []))
            case "RepairReply":
                return rules_reply(script.get("repairs", {}).get(draft_number(call), []))
            case "CasesReply":
                cases = [
                    case | {"facts": settings(case["facts"]), "expect": settings(case["expect"])}
                    for case in script.get("cases", [])
                ]
                gaps = [gap | {"facts": settings(gap["facts"])} for gap in script.get("gaps", [])]
                return {"usual": settings(script.get("usual", {})), "cases": cases, "gaps": gaps}
            case "CaseJudgementReply":
                found = re.findall(r"^(c\d+): (.*\n.*)", fenced(call, "cases"), re.MULTILINE)
                return {
                    "findings": [{"id": name, "sentences": []} | finding(c, "against") for name, c in found]
                }
        blocks = [block for text in every_fenced(call, "rules") for block in text.split("\n\n")]
        findings = [{"id": block.partition(":")[0]} | finding(block, "mismatches") for block in blocks]
        return {"findings": findings, "omitted": script.get("omitted", [])}

    def finding(shown, doubts):
        for words, reason in script.get(doubts, {}).items():
            if words in shown:
                return {"reason": reason, "verdict": "mismatch"}
        return {"reason": "", "verdict": "matches"}

    return reply


def replay(name, folder):
    """Translates the example's document in `folder` from the example's recording, with no model."""
    script = example(name)
    client = ModelClient(recording=EXAMPLES / name / "recording.jsonl", replay=True)
    return translate(
        folder / script["document"], folder, client=client, language=script.get("language", "lp")
    )


def regenerate(name):
    folder, script = EXAMPLES / name, example(name)
    recording = folder / "recording.jsonl"

    def clear(*kept):
        for path in folder.iterdir():
            if path.name not in ("script.yaml", script["document"], *kept):
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    clear()
    with ScriptedModel(replies(script)) as server:
        client = server.client(recording=recording, concurrency=1)
        translate(folder / script["document"], folder, client=client, language=script.get("language", "lp"))
    clear(recording.name)
    return replay(name, folder)


if __name__ == "__main__":
    for each in NAMES:
        print(regenerate(each), end="\n\n")
