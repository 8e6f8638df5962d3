# The part of the OpenAPI document that does not depend on the policies.
openapi: 3.1.0
info:
  title: asppolicy
  description: Only a 200 whose `verdict` is `valid` means yes. No error has a `verdict` or a `status`.
paths:
  /health:
    get:
      operationId: health
      summary: Say whether every policy is as it is on disk, and the log can be written
      responses:
        "200":
          description: The server is up. Without the token, only `status` and `format` are given.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics
      responses:
        "200": {description: The metrics., content: {text/plain: {schema: {type: string}}}}
  /v1/policies:
    get:
      operationId: policies
      summary: List the policies
      responses:
        "200":
          description: The policies in service.
          content: {application/json: {schema: {$ref: "#/components/schemas/Policies"}}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    data_token: {type: http, scheme: bearer}
  responses:
    Error:
      description: The request was refused, or could not be answered.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Diagnostic:
      type: object
      required: [code, severity, message]
      properties:
        code: {type: string}
        severity: {enum: [error, warning]}
        message: {type: string}
        file: &text {type: [string, "null"]}
        line: {type: [integer, "null"]}
        column: {type: [integer, "null"]}
        advice: *text
    Error:
      type: object
      required: [error, format]
      additionalProperties: false
      properties:
        error:
          type: object
          required: [code, message, diagnostics]
          properties:
            code: {type: string}
            message: {type: string}
            diagnostics: &diagnostics {type: array, items: {$ref: "#/components/schemas/Diagnostic"}}
        format: &format {const: 1}
    Health:
      type: object
      required: [status, format]
      properties:
        status: {enum: [ok, degraded]}
        policies:
          type: array
          items:
            type: object
            required: [name, digest, reload_errors]
            properties: {name: {type: string}, digest: {type: string}, reload_errors: *diagnostics}
        log_errors: *diagnostics
        workers: {type: integer}
        format: *format
    Identity:
      type: object
      required: [name, digest]
      properties: {name: {type: string}, digest: {type: string}, data_version: {type: string}}
    Policies:
      type: object
      required: [policies]
      properties:
        policies: {type: array, items: &identity {$ref: "#/components/schemas/Identity"}}
        format: *format
    Declaration:
      type: object
      required: [name, kind, expects, members, columns]
      properties:
        name: {type: string}
        kind: {enum: [bool, int, decimal, rational, date, datetime, enum, string, set, table, atoms]}
        optional: {type: boolean}
        expects: {type: string}
        members: &names {type: array, items: {type: string}}
        columns: &declarations {type: array, items: {$ref: "#/components/schemas/Declaration"}}
        section: {type: string}
        currency: {type: string}
        min: {type: [integer, string]}
        max: {type: [integer, string]}
        text: *text
        context: *text
    Description:
      type: object
      required: [name, digest, inputs, outputs, rules, claims, facts_schema]
      properties:
        name: {type: string}
        digest: {type: string}
        title: *text
        context: *text
        timezone: *text
        inputs: *declarations
        outputs: *declarations
        data: *declarations
        rules: &rules {type: array, items: {$ref: "#/components/schemas/Rule"}}
        claims: *names
        facts_schema: {type: object}
        format: *format
    Verdict: {type: string, enum: [valid, invalid, open, inconsistent, undecided]}
    Rule:
      type: object
      required: [name, kind, text, line]
      properties:
        name: {type: string}
        kind: {enum: [rule, assume, domain]}
        text: *text
        line: {type: integer}
    Missing:
      type: object
      required: [name, question]
      properties: {name: {type: string}, question: *text}
    Witness:
      type: [object, "null"]
      required: [facts, outputs]
      properties: {facts: {type: object}, outputs: {type: [object, "null"]}}
    CheckResult:
      type: object
      required: [verdict, claim, given, policy, facts, rules, minimal, missing, holds_when, fails_when, reason]
      properties:
        verdict: &verdict {$ref: "#/components/schemas/Verdict"}
        claim: {type: string}
        given: *text
        policy: *identity
        facts: {type: object}
        rules: *rules
        minimal: {type: boolean}
        missing: &missing {type: array, items: {$ref: "#/components/schemas/Missing"}}
        holds_when: {$ref: "#/components/schemas/Witness"}
        fails_when: {$ref: "#/components/schemas/Witness"}
        reason: *text
        steps: &objects {type: array, items: {type: object}}
        valid_if: *text
        no_value: *names
        because: *objects
        format: *format
    VerdictResult:
      type: object
      required: [verdict, policy]
      properties: {verdict: *verdict, policy: *identity}
    DecideResult:
      type: object
      required: [status, outputs, policy, missing, reason]
      properties:
        status: {enum: [ok, conditional, inconsistent, undecided]}
        outputs:
          type: object
          additionalProperties: {type: object, required: [settled], properties: {settled: {type: boolean}}}
        given: *text
        policy: *identity
        missing: *missing
        reason: *text
        format: *format
    WhyResult:
      type: object
      required: [name, value, status, steps, roots, rules, case, world, policy, reason]
      properties:
        name: {type: string}
        value: {description: "In the case and the world that are shown."}
        status: {enum: [ok, open, conditional, inconsistent, undecided]}
        steps:
          type: array
          items:
            type: object
            required: [atom, value, rule, uses, holds, kind, text, working, made_up, loops]
            properties:
              atom: {type: string}
              value: {}
              rule: *text
              uses: {type: array, items: {type: integer}}
              holds: {type: boolean}
              kind: {enum: [fact, example, data, derived, chosen, failed, underived]}
              text: {type: string}
              working: {type: array, items: {type: string}}
              made_up: {type: array, items: {type: string}}
              loops: {type: object, additionalProperties: {type: boolean}}
        roots: {type: array, items: {type: integer}}
        rules: *rules
        case: {type: [object, "null"]}
        world: {type: [array, "null"], items: {type: string}}
        given: *text
        policy: *identity
        reason: *text
        format: *format
    SelectResult:
      type: object
      required: [status, values, policy]
      properties:
        status: {enum: [ok, undecided]}
        claim: {type: string}
        vary: {type: string}
        given: *text
        values: {type: [array, "null"], items: {}}
        policy: *identity
        reason: *text
        format: *format
    ConfigureResult:
      type: object
      required: [status, outputs, ruled_out, conflict, missing, policy]
      properties:
        status: {enum: [ok, infeasible, undecided]}
        outputs: {type: object}
        ruled_out: *objects
        conflict: {type: [object, "null"]}
        missing: *missing
        policy: *identity
        reason: *text
        format: *format
    PlanResult:
      type: object
      required: [status, length, steps, solution, conflict, missing, policy]
      properties:
        status: {enum: [optimal, feasible, infeasible, unbounded, incomplete, undecided]}
        length: {type: [integer, "null"]}
        steps: *objects
        solution: {type: [object, "null"]}
        conflict: {type: [object, "null"]}
        missing: *missing
        policy: *identity
        reason: *text
        format: *format
    SuggestResult:
      type: object
      required: [status, suggestions, conflict, missing, policy]
      properties:
        status: {enum: [optimal, feasible, infeasible, undecided]}
        suggestions: *objects
        conflict: {type: [object, "null"]}
        missing: *missing
        policy: *identity
        reason: *text
        format: *format
    DataResult:
      type: object
      required: [policy, rows]
      properties:
        policy: *identity
        rows: {type: object, additionalProperties: {type: integer}}
        format: *format
    SolveResult:
      type: object
      required: [status, solutions, conflict, missing, policy]
      properties:
        status: {enum: [optimal, feasible, infeasible, unbounded, incomplete, undecided]}
        solutions:
          type: array
          items:
            type: object
            required: [facts, outputs, cost]
            properties:
              facts: {type: object}
              outputs: {type: object}
              cost: {type: array, items: {type: integer}}
        conflict: {type: [object, "null"], properties: {facts: {type: object}, rules: *rules}}
        missing: *missing
        policy: *identity
        reason: *text
        format: *format
    InterviewResult:
      type: object
      required: [questions, asked, result, finished]
      properties:
        questions:
          type: array
          items:
            type: object
            required: [name, text, kind, expects, options]
            properties:
              name: {type: string}
              text: {type: string}
              kind: {type: string}
              expects: {type: string}
              options: *names
              context: *text
              policy_context: *text
              row: {type: [object, "null"]}
              optional: {type: boolean}
        asked: *objects
        result:
          oneOf: [{$ref: "#/components/schemas/CheckResult"}, {$ref: "#/components/schemas/DecideResult"}]
        fired: *rules
        finished: {type: boolean}
        format: *format
    VerifyResult:
      type: object
      required: [verdict, policy, claims, missing, reason]
      properties:
        verdict: *verdict
        policy: *identity
        claims: *objects
        missing: *missing
        reason: *text
        format: *format
    FollowsResult:
      type: object
      required: [verdict, proved, constraints]
      properties:
        verdict: *verdict
        proved: {type: boolean}
        constraints:
          type: array
          items:
            type: object
            required: [id, holds, by, detail]
            properties:
              id: {type: string}
              holds: {type: [boolean, "null"]}
              by: {enum: [code, model]}
              detail: {type: string}
        reason: *text
        format: *format
