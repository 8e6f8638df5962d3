-- A log as format 1 stores it. Every later release must open it, so never edit this.
PRAGMA application_id = 1095979088;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE decisions (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    time TEXT NOT NULL,
    source TEXT NOT NULL,
    method TEXT NOT NULL,
    policy TEXT,
    digest TEXT,
    claim TEXT,
    verdict TEXT NOT NULL,
    facts TEXT NOT NULL,
    request TEXT NOT NULL,
    result TEXT NOT NULL,
    redacted TEXT NOT NULL
);
INSERT INTO "decisions" VALUES(1,'f0b4882681a8b08752ebc98a','2026-12-25T11:21:58.579972Z','library','check','travel','sha256:43703d555a804016fcab80715b36ae737d6704a9bfd5054229ee8df47a146d86','trip_approved','invalid','{"cost_eur": "2500.00", "manager_approved": false}','{}','{"verdict": "invalid", "claim": "trip_approved", "given": null, "policy": {"name": "travel", "digest": "sha256:43703d555a804016fcab80715b36ae737d6704a9bfd5054229ee8df47a146d86"}, "facts": {"cost_eur": "2500.00", "manager_approved": false}, "rules": [{"name": "cost", "kind": "rule", "text": "A trip that costs more than EUR 1,000 needs the line manager''s sign-off.", "line": 11}, {"name": "closed_world", "kind": "assume", "text": "A trip that no rule refuses is approved.", "line": 20}], "minimal": true, "missing": [], "holds_when": null, "fails_when": null, "reason": null, "steps": [{"rule": "cost", "role": "applies", "details": ["cost_eur 2500.00 > 1000.00 and manager_approved is false, so refused holds"], "defeated_by": []}, {"rule": "closed_world", "role": "defeated", "details": ["refused holds"], "defeated_by": ["cost"]}], "valid_if": null, "no_value": [], "format": 1}','[]');
INSERT INTO "decisions" VALUES(2,'9c3fb42f5b9cbf9512112d92','2026-12-25T11:21:58.652191Z','library','decide','travel','sha256:43703d555a804016fcab80715b36ae737d6704a9bfd5054229ee8df47a146d86',NULL,'ok','{"cost_eur": "20.00", "international": false}','{}','{"status": "ok", "outputs": {"trip_approved": {"settled": true, "value": true}, "booking_allowed": {"settled": true, "value": true}}, "given": null, "policy": {"name": "travel", "digest": "sha256:43703d555a804016fcab80715b36ae737d6704a9bfd5054229ee8df47a146d86"}, "missing": [], "reason": null, "format": 1}','[]');
CREATE INDEX decisions_by_time ON decisions (time)
;
COMMIT;
