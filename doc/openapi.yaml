openapi: 3.1.0
info:
  title: cms
  version: 0.1.0
  summary: Logs, node states and jobs of an HPC cluster.
  description: |
    Every route of the four daemons. An operation's tags name the daemons that serve it, and `x-role` the least role
    that may call it, as `GET /v1/routes` spells it. doc/http*.md and doc/access.md explain the rest.

    **JSON lines.** The schema of an `application/x-ndjson` body describes one line, and any number may come. An answer
    that fails after it has begun ends with an `Error` line under status 200, and is partial. So is one whose connection
    closes before the last chunk. A key without a value is left out, and later versions may add keys.

    **Callers.** On a Unix socket a caller is known by its user id, and needs no credential. An admin may add the
    parameters under `x-parameters-everywhere` to any request, to act for another caller.
servers:
  - url: "{scheme}://{address}"
    description: An address from a daemon's `listen` setting.
    variables:
      scheme: {default: https, enum: [https, http]}
      address: {default: "localhost:8514"}
tags:
  - {name: logmgrd, description: "The log manager. It passes the routes of nodes and jobs on to a mirror."}
  - {name: stated, description: A state mirror.}
  - {name: triggerd, description: The trigger daemon.}
  - {name: agent, description: "The agent on a node, on its Unix socket."}
security: [{token: []}, {munge: []}, {certificate: []}]
x-parameters-everywhere:
  - {name: as_name, in: query, schema: {type: string}, example: ann}
  - {name: as_role, in: query, schema: {type: string}, example: reader}
  - {name: as_uid, in: query, schema: {type: integer, minimum: 0}, example: 1234}

paths:
  /v1/status:
    get:
      operationId: getStatus
      summary: The daemon's health and figures
      tags: [logmgrd, stated, triggerd, agent]
      x-role: reader
      responses:
        "200":
          description: The status.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Status"}}
        default: {$ref: "#/components/responses/Refusal"}
  /metrics:
    get:
      operationId: getMetrics
      summary: The status, for Prometheus
      tags: [logmgrd, stated, triggerd, agent]
      x-role: reader
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain: {schema: {type: string}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/routes:
    get:
      operationId: listRoutes
      summary: The daemon's routes
      tags: [logmgrd, stated, triggerd, agent]
      x-role: reader
      responses:
        "200":
          description: A line a route.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Route"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/whoami:
    get:
      operationId: whoami
      summary: Who the caller is
      tags: [logmgrd]
      x-role: anyone
      responses:
        "200":
          description: The caller.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Caller"}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/log:
    post:
      operationId: log
      summary: Add records
      tags: [logmgrd, agent]
      x-role: anyone
      x-differs-on: {agent: {role: user, lacks: [sent]}}
      parameters:
        - $ref: "#/components/parameters/client"
        - $ref: "#/components/parameters/batch"
        - $ref: "#/components/parameters/sent"
      requestBody:
        required: true
        content:
          application/x-ndjson:
            schema: {$ref: "#/components/schemas/NewRecord"}
      responses:
        "200":
          description: The good lines are on disk.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Receipt"}}
        "400": {$ref: "#/components/responses/Rejection"}
        "403": {$ref: "#/components/responses/Rejection"}
        "500": {$ref: "#/components/responses/InDoubt", description: Send the batch again to this manager.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/import:
    post:
      operationId: importLog
      summary: Add whole lines of a file as history
      tags: [logmgrd]
      x-role: writer
      parameters:
        - name: format
          in: query
          description: One of the formats in doc/records.md; detected if absent.
          schema: {type: string}
          example: syslog
        - name: columns
          in: query
          description: Of `sacct` rows without a header.
          schema: {type: string}
          example: "jobid,user,state"
        - name: year
          in: query
          description: Of the first stamp that has none.
          schema: {type: integer}
          example: 2024
        - name: host
          in: query
          description: For lines that name none.
          schema: {type: string}
          example: n1
        - name: state
          in: query
          description: From the answer to the file's previous part.
          schema: {type: string}
          example: ""
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/client"
        - $ref: "#/components/parameters/batch"
      requestBody:
        required: true
        content:
          text/plain:
            schema: {type: string}
      responses:
        "200":
          description: The lines are on disk.
          content:
            application/json: {schema: {$ref: "#/components/schemas/ImportReceipt"}}
        "500": {$ref: "#/components/responses/InDoubt", description: Send the batch again to this manager.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/search:
    get:
      operationId: search
      summary: Find, count or group stored records
      description: Give at most one of `count`, `nodeset`, `by` and `histogram`.
      tags: [logmgrd]
      x-role: user
      parameters:
        - name: by
          in: query
          description: >-
            Up to 8 of `host`, `program`, `severity`, `source`, `type`, `minute`, `hour`, `day`, `cabinet`, `chassis`,
            `job`, `user`, `pattern` and `fields.K`, with commas.
          schema: {type: string}
          example: "host,program"
        - name: new
          in: query
          description: With `by=pattern`, only the patterns that no record before `since` has.
          schema: {$ref: "#/components/schemas/Switch"}
          example: 0
        - name: histogram
          in: query
          description: Count by time and severity, in at most so many bars.
          schema: {type: integer, minimum: 2, maximum: 1000}
          example: 60
        - name: context
          in: query
          description: Also so many of the host's lines before and after each match.
          schema: {type: integer, minimum: 0, maximum: 10000}
          example: 2
        - name: with_pattern
          in: query
          description: Add `pattern` to each record.
          schema: {$ref: "#/components/schemas/Switch"}
          example: 1
        - $ref: "#/components/parameters/text"
        - $ref: "#/components/parameters/not"
        - $ref: "#/components/parameters/regex"
        - $ref: "#/components/parameters/ignore_case"
        - $ref: "#/components/parameters/word"
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/program"
        - $ref: "#/components/parameters/severity"
        - $ref: "#/components/parameters/facility"
        - $ref: "#/components/parameters/source"
        - $ref: "#/components/parameters/type"
        - $ref: "#/components/parameters/field"
        - $ref: "#/components/parameters/job"
        - $ref: "#/components/parameters/node_state"
        - $ref: "#/components/parameters/trusted"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/received"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/detail"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/nodeset"
      responses:
        "200":
          description: Records, oldest first; or a line a group; or one line.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Record"
                  - $ref: "#/components/schemas/Group"
                  - $ref: "#/components/schemas/Count"
                  - $ref: "#/components/schemas/Histogram"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/tail:
    get:
      operationId: tail
      summary: Follow new records
      tags: [logmgrd]
      x-role: user
      parameters:
        - name: limit
          in: query
          description: How many earlier matches to start with.
          schema: {type: integer, minimum: 0, default: 10}
          example: 5
        - name: cursor
          in: query
          description: Resume after this; several have commas between.
          schema: {type: string}
          example: 0000000000000001-0000000000000001
        - name: places
          in: query
          description: Also tell where other managers' tails go on.
          schema: {$ref: "#/components/schemas/Switch"}
          example: 1
        - name: clock
          in: query
          description: Also tell how far the tail has come in time.
          schema: {$ref: "#/components/schemas/Switch"}
          example: 1
        - $ref: "#/components/parameters/text"
        - $ref: "#/components/parameters/not"
        - $ref: "#/components/parameters/regex"
        - $ref: "#/components/parameters/ignore_case"
        - $ref: "#/components/parameters/word"
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/program"
        - $ref: "#/components/parameters/severity"
        - $ref: "#/components/parameters/facility"
        - $ref: "#/components/parameters/source"
        - $ref: "#/components/parameters/type"
        - $ref: "#/components/parameters/field"
        - $ref: "#/components/parameters/job"
        - $ref: "#/components/parameters/node_state"
        - $ref: "#/components/parameters/trusted"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/received"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/detail"
      responses:
        "200":
          description: The last matches, a cursor, and then new records with their cursors, until `until`.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/TailRecord"
                  - $ref: "#/components/schemas/TailMark"
                  - $ref: "#/components/schemas/Record"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/job:
    get:
      operationId: getJob
      summary: A job's post-mortem
      tags: [logmgrd]
      x-role: user
      parameters:
        - name: id
          in: query
          required: true
          schema: {type: string}
          example: "4127"
        - $ref: "#/components/parameters/tz"
      responses:
        "200":
          description: One line.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/PostMortem"
                  - $ref: "#/components/schemas/Notice"
        "404": {$ref: "#/components/responses/Refusal", description: There is no such job.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/silent:
    get:
      operationId: listSilentNodes
      summary: The nodes that have not been heard from
      tags: [logmgrd]
      x-role: reader
      parameters:
        - name: for
          in: query
          required: true
          description: A duration.
          schema: {type: string}
          example: 10m
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/node_state"
        - $ref: "#/components/parameters/tz"
      responses:
        "200":
          description: A line a node.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/SilentNode"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/compact:
    post:
      operationId: compact
      summary: Merge all blocks and give back the space
      tags: [logmgrd]
      x-role: admin
      responses:
        "200":
          description: It is done.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Compaction"}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/nodes:
    get:
      operationId: listNodes
      summary: Nodes and their states
      tags: [logmgrd, stated]
      x-role: reader
      parameters:
        - name: state
          in: query
          schema: {type: array, items: {$ref: "#/components/schemas/NodeState"}}
          example: [drain, down]
        - name: type
          in: query
          schema: {type: array, items: {type: string}}
          example: [compute]
        - name: at
          in: query
          description: The states at a past time.
          schema: {$ref: "#/components/schemas/TimeText"}
          example: 1h
        - name: summary
          in: query
          description: A line for each state and reason, the worst first.
          schema: {$ref: "#/components/schemas/Switch"}
          example: 1
        - name: readings
          in: query
          description: Add each node's latest readings.
          schema: {$ref: "#/components/schemas/Switch"}
          example: 1
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/nodeset"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/min_change"
      responses:
        "200":
          description: A line a node, in name order; or the summary, the count or the node set.
          headers: {Cms-Change: {$ref: "#/components/headers/Cms-Change"}}
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Node"
                  - $ref: "#/components/schemas/NodeGroup"
                  - $ref: "#/components/schemas/NodeCounts"
                  - $ref: "#/components/schemas/NodeSet"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/node/history:
    get:
      operationId: listNodeHistory
      summary: What happened to nodes
      tags: [logmgrd, stated]
      x-role: reader
      parameters:
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/min_change"
      responses:
        "200":
          description: Oldest first.
          headers: {Cms-Change: {$ref: "#/components/headers/Cms-Change"}}
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/NodeEvent"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/watch:
    get:
      operationId: watchNodes
      summary: Follow changes of state
      tags: [logmgrd, stated]
      x-role: reader
      parameters:
        - name: after
          in: query
          description: A change number; by default, now.
          schema: {type: integer, minimum: 0}
          example: 0
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/min_change"
      responses:
        "200":
          description: Events as they happen, and the number to resume from. It never ends.
          headers: {Cms-Change: {$ref: "#/components/headers/Cms-Change"}}
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/NodeEvent"
                  - $ref: "#/components/schemas/Change"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/node/set:
    post:
      operationId: setNodes
      summary: Change an opinion of nodes, or their attributes
      tags: [logmgrd, stated]
      x-role: operator
      parameters:
        - $ref: "#/components/parameters/request"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/min_change"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NodeSetOrder"}
            example: {nodes: "n[1-2]", state: drain, reason: bad DIMM}
      responses:
        "200":
          description: All were changed.
          headers: {Cms-Change: {$ref: "#/components/headers/Cms-Change"}}
          content:
            application/json: {schema: {$ref: "#/components/schemas/NodeChange"}}
            application/x-ndjson: {schema: {$ref: "#/components/schemas/NodeChange"}}
        "502": {$ref: "#/components/responses/InDoubt"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/node/clear:
    post:
      operationId: clearNodes
      summary: Drop an opinion of nodes
      tags: [logmgrd, stated]
      x-role: operator
      parameters:
        - $ref: "#/components/parameters/request"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/min_change"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NodeClearOrder"}
            example: {nodes: "n[1-2]"}
      responses:
        "200":
          description: All were changed.
          headers: {Cms-Change: {$ref: "#/components/headers/Cms-Change"}}
          content:
            application/json: {schema: {$ref: "#/components/schemas/NodeChange"}}
            application/x-ndjson: {schema: {$ref: "#/components/schemas/NodeChange"}}
        "502": {$ref: "#/components/responses/InDoubt"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/node/note:
    post:
      operationId: noteNodes
      summary: Add a note to nodes
      tags: [logmgrd, stated]
      x-role: operator
      parameters:
        - $ref: "#/components/parameters/request"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/min_change"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NodeNoteOrder"}
            example: {nodes: n1, note: ticket 7}
      responses:
        "200":
          description: All were changed.
          headers: {Cms-Change: {$ref: "#/components/headers/Cms-Change"}}
          content:
            application/json: {schema: {$ref: "#/components/schemas/NodeChange"}}
            application/x-ndjson: {schema: {$ref: "#/components/schemas/NodeChange"}}
        "502": {$ref: "#/components/responses/InDoubt"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/node/import:
    post:
      operationId: importNodes
      summary: Add a CSV, scontrol or xtdb2proc file to the inventory
      tags: [logmgrd, stated]
      x-role: admin
      parameters:
        - $ref: "#/components/parameters/request"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/min_change"
      requestBody:
        required: true
        content:
          text/plain:
            schema: {type: string}
            example: "name,cname\nn1,c0-0c0s0n1\n"
      responses:
        "200":
          description: All were taken.
          headers: {Cms-Change: {$ref: "#/components/headers/Cms-Change"}}
          content:
            application/json: {schema: {$ref: "#/components/schemas/NodeImport"}}
            application/x-ndjson: {schema: {$ref: "#/components/schemas/NodeImport"}}
        "502": {$ref: "#/components/responses/InDoubt"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/node/task:
    post:
      operationId: runTask
      summary: Ask agents to do something
      tags: [logmgrd, stated]
      x-role: operator
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/TaskOrder"}
      responses:
        "200":
          description: A line a node, as its result comes.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/TaskOutcome"
                  - $ref: "#/components/schemas/Notice"
        "502": {$ref: "#/components/responses/InDoubt"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/jobs:
    get:
      operationId: listJobs
      summary: What the schedulers ran
      tags: [logmgrd, stated]
      x-role: user
      parameters:
        - name: id
          in: query
          schema: {type: string}
          example: "4127"
        - name: user
          in: query
          schema: {type: array, items: {type: string}}
          example: [ann]
        - name: state
          in: query
          schema: {type: array, items: {type: string}}
          example: [FAILED, TIMEOUT]
        - name: steps
          in: query
          description: Also list steps.
          schema: {$ref: "#/components/schemas/Switch"}
          example: 1
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/min_change"
      responses:
        "200":
          description: A line for each run that overlaps the times, by start.
          headers: {Cms-Change: {$ref: "#/components/headers/Cms-Change"}}
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Job"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/reservations:
    get:
      operationId: listReservations
      summary: What the schedulers set aside
      tags: [logmgrd, stated]
      x-role: reader
      parameters:
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/min_change"
      responses:
        "200":
          description: A line a reservation.
          headers: {Cms-Change: {$ref: "#/components/headers/Cms-Change"}}
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Reservation"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sync:
    get:
      operationId: sync
      summary: Wait until the events before a cursor are in the tables
      tags: [logmgrd, stated]
      x-role: writer
      parameters:
        - name: cursor
          in: query
          required: true
          description: From an import's answer.
          schema: {type: string}
          example: 0000000000000001-0000000000000000
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/min_change"
      responses:
        "200":
          description: One line.
          headers: {Cms-Change: {$ref: "#/components/headers/Cms-Change"}}
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Change"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/triggers:
    get:
      operationId: listTriggers
      summary: The rules in force, and what each has done
      tags: [triggerd]
      x-role: reader
      responses:
        "200":
          description: A line a rule.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Rule"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/trigger/reload:
    post:
      operationId: reloadTriggers
      summary: Read the configuration and the rule files again
      tags: [triggerd]
      x-role: operator
      responses:
        "200":
          description: The new rules are in force.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Reload"}}
        "400": {$ref: "#/components/responses/Refusal", description: "A file is bad, and the old rules stay."}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/trigger/mute:
    post:
      operationId: muteTrigger
      summary: Keep a rule from firing for a time
      tags: [triggerd]
      x-role: operator
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/MuteOrder"}
      responses:
        "200":
          description: The mute is on disk.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Mute"}}
        "404": {$ref: "#/components/responses/Refusal", description: There is no such rule.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/tokens:
    get:
      operationId: listTokens
      summary: The tokens, without their secrets
      tags: [logmgrd]
      x-role: admin
      parameters:
        - name: name
          in: query
          schema: {type: string}
          example: grafana
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/tz"
      responses:
        "200":
          description: A line a token.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Token"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/token/create:
    post:
      operationId: createToken
      summary: Make a token, or one for the agent of each node
      tags: [logmgrd]
      x-role: admin
      parameters:
        - name: name
          in: query
          required: true
          schema: {type: string}
          example: grafana
        - name: role
          in: query
          description: Needed without `nodes`.
          schema: {type: string, enum: [agent, relay, reader, writer, operator, admin]}
          example: reader
        - name: expires
          in: query
          description: An age or a time.
          schema: {type: string}
          example: 90d
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/tz"
      responses:
        "200":
          description: A line a token.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/NewToken"
                  - $ref: "#/components/schemas/Notice"
        "409": {$ref: "#/components/responses/Refusal", description: The name is taken.}
        "502": {$ref: "#/components/responses/InDoubt"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/token/revoke:
    post:
      operationId: revokeToken
      summary: Revoke the tokens of a name
      tags: [logmgrd]
      x-role: admin
      parameters:
        - name: name
          in: query
          required: true
          schema: {type: string}
          example: grafana
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/tz"
      responses:
        "200":
          description: A line for each that was revoked.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Token"
                  - $ref: "#/components/schemas/Notice"
        "404": {$ref: "#/components/responses/Refusal", description: There is no such token.}
        "502": {$ref: "#/components/responses/InDoubt"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/token/digests:
    get:
      operationId: listTokenDigests
      summary: The tokens' digests, for a daemon without a database
      description: Any other daemon that listens on TCP serves it too. It admits relays and writers, but no agent of a node.
      tags: [logmgrd, stated]
      x-role: agent
      x-ignores-unknown-parameters: true
      parameters:
        - name: stamp
          in: query
          description: Give nothing while this version holds.
          schema: {type: integer, minimum: 0}
          example: 1
      responses:
        "200":
          description: A line a token, and then the version.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/TokenDigest"
                  - $ref: "#/components/schemas/TokenStamp"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/agents:
    post:
      operationId: report
      summary: Pass up agents' beats and results, and fetch their tasks
      tags: [logmgrd, stated]
      x-role: agent
      parameters:
        - name: from
          in: query
          required: true
          description: A random id of the calling process.
          schema: {type: string, maxLength: 64}
          example: 9f2c
        - name: wait
          in: query
          description: For how many milliseconds the answer may be held.
          schema: {type: integer, minimum: 0}
          example: 0
        - name: after
          in: query
          description: The last answer's `cursor`, which acknowledges its tasks.
          schema: {type: integer, minimum: 0}
          example: 0
      requestBody:
        content:
          application/x-ndjson:
            schema: {$ref: "#/components/schemas/Report"}
      responses:
        "200":
          description: JSON lines despite the type. A line a task, and a last line.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Task"
                  - $ref: "#/components/schemas/ReportEnd"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/relay:
    post:
      operationId: relay
      summary: Take a relay's batch
      description: Without `batch` and a body, it only asks whether there is room.
      tags: [logmgrd]
      x-role: relay
      x-ignores-unknown-parameters: true
      parameters:
        - name: format
          in: query
          required: true
          schema: {type: integer, const: 1}
          example: 1
        - name: journal
          in: query
          required: true
          description: The id of the relay's journal.
          schema: {type: integer, minimum: 1}
          example: 7
        - name: waiting
          in: query
          required: true
          description: How many records the relay still holds.
          schema: {type: integer, minimum: 0}
          example: 0
        - name: channel
          in: query
          description: Stands for the address that the relay dialled.
          schema: {type: integer, minimum: 0}
          example: 0
        - name: batch
          in: query
          schema: {type: integer, minimum: 1}
          example: 1
        - $ref: "#/components/parameters/sent"
      requestBody:
        content:
          application/octet-stream:
            schema: {description: "Records in the journal's encoding and zlib's format."}
      responses:
        "200":
          description: The batch is on disk.
          content:
            application/json: {schema: {$ref: "#/components/schemas/RelayReceipt"}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/trigger/lease:
    post:
      operationId: takeTriggerLease
      summary: Take, prolong or give up a trigger daemon's lease
      tags: [stated]
      x-role: admin
      parameters:
        - name: holder
          in: query
          required: true
          schema: {type: string}
          example: head1
        - name: resign
          in: query
          schema: {$ref: "#/components/schemas/Switch"}
          example: 0
        - $ref: "#/components/parameters/lease"
        - $ref: "#/components/parameters/fence"
      responses:
        "200":
          description: One line.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Lease"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
  /v1/trigger/state:
    get:
      operationId: loadTriggerState
      summary: The state that trigger daemons share
      tags: [stated]
      x-role: admin
      parameters:
        - $ref: "#/components/parameters/lease"
        - $ref: "#/components/parameters/fence"
      responses:
        "200":
          description: The saves in order, a line a part.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/StatePart"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: saveTriggerState
      summary: Add to that state, or replace it
      tags: [stated]
      x-role: admin
      parameters:
        - name: serial
          in: query
          schema: {type: integer, minimum: 0}
          example: 1
        - name: format
          in: query
          schema: {type: integer, minimum: 0}
          example: 1
        - name: whole
          in: query
          description: Replace the state.
          schema: {$ref: "#/components/schemas/Switch"}
          example: 1
        - $ref: "#/components/parameters/lease"
        - $ref: "#/components/parameters/fence"
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {description: Any bytes.}
      responses:
        "200":
          description: One line.
          content:
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Saved"
                  - $ref: "#/components/schemas/Notice"
        default: {$ref: "#/components/responses/Refusal"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: From `cms token create`.}
    munge: {type: http, scheme: MUNGE, description: "A fresh credential, with no payload or `cms METHOD PATH`."}
    certificate: {type: mutualTLS, description: Of an agent or a relay.}

  headers:
    Cms-Change:
      description: The number of the last change that the answer reflects. It means nothing for a user without a role.
      schema: {type: integer}

  responses:
    Refusal:
      description: |
        400: a bad or unknown parameter. 401: no known credentials. 403: the role is too low. 404, 405: no such route.
        413: too large a body. 421: this is a relay, and the route needs the head. 503: nothing was done; try again.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Error"}}
    InDoubt:
      description: The change may or may not have been made.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Error"}}
    Rejection:
      description: The request was refused, or else every line of it was.
      content:
        application/json:
          schema:
            anyOf: [{$ref: "#/components/schemas/Error"}, {$ref: "#/components/schemas/Receipt"}]

  parameters:
    text:
      name: text
      in: query
      description: Literal substrings of the message, all of which must occur.
      schema: {type: array, items: {type: string}}
      example: [LustreError]
    not:
      name: not
      in: query
      description: Substrings that must not occur.
      schema: {type: array, items: {type: string}}
      example: [timeout]
    regex:
      name: regex
      in: query
      description: PCRE2 expressions.
      schema: {type: array, items: {type: string}}
      example: ["o+m"]
    ignore_case:
      name: ignore_case
      in: query
      schema: {$ref: "#/components/schemas/Switch"}
      example: 1
    word:
      name: word
      in: query
      description: Texts match whole words only.
      schema: {$ref: "#/components/schemas/Switch"}
      example: 1
    nodes:
      name: nodes
      in: query
      description: Node sets, in which any alias, cabinet, chassis or slot may stand.
      schema: {type: array, items: {type: string}}
      example: ["n[1-4]"]
    program:
      name: program
      in: query
      schema: {type: array, items: {type: string}}
      example: [kernel]
    severity:
      name: severity
      in: query
      description: That severity or worse.
      schema: {type: array, items: {type: string}}
      example: [err]
    facility:
      name: facility
      in: query
      schema: {type: array, items: {type: string}}
      example: [kern]
    source:
      name: source
      in: query
      schema: {type: array, items: {$ref: "#/components/schemas/Source"}}
      example: [syslog]
    type:
      name: type
      in: query
      schema: {type: array, items: {type: string}}
      example: [job.end]
    field:
      name: field
      in: query
      description: "`K=V`."
      schema: {type: array, items: {type: string}}
      example: [user=ann]
    job:
      name: job
      in: query
      description: The job's own records, and what its nodes logged meanwhile.
      schema: {type: array, items: {type: string}}
      example: ["4127"]
    node_state:
      name: node_state
      in: query
      description: Nodes that are in that state now.
      schema: {type: array, items: {$ref: "#/components/schemas/NodeState"}}
      example: [drain]
    trusted:
      name: trusted
      in: query
      schema: {$ref: "#/components/schemas/Switch"}
      example: 1
    since:
      name: since
      in: query
      description: Inclusive.
      schema: {$ref: "#/components/schemas/TimeText"}
      example: "2024-03-05"
    until:
      name: until
      in: query
      description: Exclusive.
      schema: {$ref: "#/components/schemas/TimeText"}
      example: 0s
    received:
      name: received
      in: query
      description: Times compare the arrival, not the stamp.
      schema: {$ref: "#/components/schemas/Switch"}
      example: 1
    tz:
      name: tz
      in: query
      description: The zone of times without an offset, and of `by=day`; by default the daemon's.
      schema: {type: string}
      example: Europe/Paris
    detail:
      name: detail
      in: query
      description: Lets the manager leave out keys of each record.
      schema: {type: string, enum: [all, line, message]}
      example: line
    limit:
      name: limit
      in: query
      description: The newest so many; with `by`, the first so many groups.
      schema: {type: integer, minimum: 1}
      example: 20
    count:
      name: count
      in: query
      description: Answer only with the number.
      schema: {$ref: "#/components/schemas/Switch"}
      example: 1
    nodeset:
      name: nodeset
      in: query
      description: Answer only with the number and a folded node set.
      schema: {$ref: "#/components/schemas/Switch"}
      example: 1
    client:
      name: client
      in: query
      description: A random id. With `batch`, it makes a retry safe.
      schema: {type: string, minLength: 1, maxLength: 64}
      example: 5f0c1a2b
    batch:
      name: batch
      in: query
      description: Rises from 1 for each `client`. One that was taken is answered again and not stored again.
      schema: {type: integer, minimum: 1}
      example: 1
    sent:
      name: sent
      in: query
      description: The sender's clock, in microseconds since 1970.
      schema: {type: integer, minimum: 0}
      example: 1798070400000000
    min_change:
      name: min_change
      in: query
      description: A mirror that cannot reach this change answers 503.
      schema: {type: integer, minimum: 0}
      example: 0
    request:
      name: request
      in: query
      description: A random id. One that was applied in the last day gets its first answer again.
      schema: {type: string, minLength: 1, maxLength: 64}
      example: 7d41c9
    lease:
      name: name
      in: query
      required: true
      description: The lease's name.
      schema: {type: string, minLength: 1, maxLength: 64}
      example: main
    fence:
      name: fence
      in: query
      description: The number of a tenure of the lease.
      schema: {type: integer, minimum: 0}
      example: 0

  schemas:
    Switch: {type: integer, enum: [0, 1]}
    TimeText:
      description: "RFC 3339, `2026-12-24`, `2026-12-24 13:05`, `13:05`, `today`, `yesterday`, `@SECONDS` or an age: `15m`."
      type: string
    Time:
      type: string
      format: date-time
      pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$'
    Severity: {type: string, enum: [emerg, alert, crit, err, warning, notice, info, debug]}
    Source: {type: string, enum: [syslog, console, scheduler, hardware, state, monitor, trace, trigger, app]}
    NodeState: {type: string, enum: [up, suspect, drain, down, maint, unknown]}
    Role: {type: string, enum: [anyone, user, agent, relay, reader, writer, operator, admin]}
    Texts: {type: object, additionalProperties: {type: string}}
    Figures:
      description: Numbers and words, which doc/monitoring.md explains.
      type: object
    Notice:
      description: A warning may come between any two lines. An error is the last line of a partial answer.
      anyOf: [{$ref: "#/components/schemas/Warning"}, {$ref: "#/components/schemas/Error"}]
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}
    Warning:
      type: object
      required: [warning]
      properties:
        warning: {type: string}
    Status:
      description: The keys after `process` belong to one daemon or another.
      type: object
      required: [daemon, version, pid, started, ok, problems]
      properties:
        daemon: {type: string, enum: [logmgrd, stated, triggerd, agent]}
        version: {type: string}
        pid: {type: integer}
        started: {$ref: "#/components/schemas/Time"}
        ok: {type: boolean}
        problems: {type: array, items: {type: string}, description: "A sentence for each thing that is wrong now."}
        access: {$ref: "#/components/schemas/Figures"}
        http: {$ref: "#/components/schemas/Figures"}
        process: {$ref: "#/components/schemas/Figures"}
        intake: {$ref: "#/components/schemas/Figures"}
        inputs: {type: array, items: {$ref: "#/components/schemas/Figures"}}
        journal: {$ref: "#/components/schemas/Figures"}
        store: {$ref: "#/components/schemas/Figures"}
        relay: {$ref: "#/components/schemas/Figures"}
        relays: {type: array, items: {$ref: "#/components/schemas/Figures"}}
        query: {$ref: "#/components/schemas/Figures"}
        agents: {type: integer}
        mirror: {type: string}
        change: {type: integer}
        stale: {type: boolean}
        loads: {type: integer}
        nodes: {type: integer}
        leases: {type: array, items: {type: string}}
        events: {$ref: "#/components/schemas/Figures"}
        readings: {$ref: "#/components/schemas/Figures"}
        triggers: {$ref: "#/components/schemas/Figures"}
        node: {type: string}
        state: {$ref: "#/components/schemas/NodeState"}
        reason: {type: string}
        spool: {$ref: "#/components/schemas/Figures"}
        standby: {type: boolean}
        slurm_drain: {$ref: "#/components/schemas/Figures"}
      additionalProperties: true
    Route:
      type: object
      required: [method, path, role]
      properties:
        method: {type: string, enum: [GET, POST]}
        path: {type: string}
        role: {$ref: "#/components/schemas/Role"}
    Caller:
      type: object
      required: [name, role]
      properties:
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        uid: {type: integer}
    NewRecord:
      description: It needs `message` or `message_base64`.
      type: object
      properties:
        message: {type: string}
        message_base64: {type: string, description: "For bytes that are not UTF-8."}
        time: {$ref: "#/components/schemas/Time"}
        source: {$ref: "#/components/schemas/Source"}
        host: {type: string}
        program: {type: string}
        pid: {type: string}
        msgid: {type: string}
        facility: {type: string}
        severity: {type: string}
        type: {type: string}
        job: {type: string}
        fields: {$ref: "#/components/schemas/Texts"}
        count: {type: integer}
        received: {$ref: "#/components/schemas/Time"}
        for_uid: {type: integer, description: "Take it as from this user, without a role."}
    Receipt:
      type: object
      required: [accepted, rejected, errors]
      properties:
        accepted: {type: integer}
        rejected: {type: integer}
        errors: {type: array, items: {$ref: "#/components/schemas/BadLine"}, description: "The first ten."}
        error: {type: string, description: "Only if every line was bad."}
    BadLine:
      type: object
      required: [line, error]
      properties:
        line: {type: integer}
        error: {type: string}
    ImportReceipt:
      type: object
      required: [accepted, unparsed, events]
      properties:
        accepted: {type: integer}
        unparsed: {type: integer}
        events: {type: integer}
        cursor: {type: string}
        format: {type: string}
        state: {type: string}
    Record:
      description: See doc/records.md.
      type: object
      required: [message, count]
      properties:
        time: {$ref: "#/components/schemas/Time"}
        received: {$ref: "#/components/schemas/Time"}
        source: {$ref: "#/components/schemas/Source"}
        host: {type: string}
        cname: {type: string}
        program: {type: string}
        pid: {type: string}
        facility: {type: string}
        severity: {$ref: "#/components/schemas/Severity"}
        msgid: {type: string}
        type: {type: string}
        job: {type: string}
        fields: {$ref: "#/components/schemas/Texts"}
        message: {type: string}
        message_base64: {type: string, description: "The exact bytes, only where they are not UTF-8."}
        count: {type: integer, description: "How many equal records this one stands for."}
        origin: {type: string}
        trusted: {type: boolean}
        imported: {type: boolean}
        context: {type: boolean, description: "A neighbour of a match."}
        pattern: {type: string}
    Group:
      description: It also has each key of `by` in which its records have a value.
      type: object
      required: [count, first, last]
      properties:
        count: {type: integer}
        first: {$ref: "#/components/schemas/Time"}
        last: {$ref: "#/components/schemas/Time"}
        nodes: {type: string}
      additionalProperties: {type: string}
    Count:
      type: object
      required: [count]
      properties:
        count: {type: integer}
        nodes: {type: string, description: "With `nodeset`."}
    Histogram:
      type: object
      required: [count, bars]
      properties:
        count: {type: integer}
        since: {$ref: "#/components/schemas/Time"}
        until: {$ref: "#/components/schemas/Time"}
        step_ms: {type: integer}
        bars: {type: array, items: {$ref: "#/components/schemas/Bar"}}
    Bar:
      type: object
      required: [time]
      properties:
        time: {$ref: "#/components/schemas/Time"}
        emerg: {type: integer}
        alert: {type: integer}
        crit: {type: integer}
        err: {type: integer}
        warning: {type: integer}
        notice: {type: integer}
        info: {type: integer}
        debug: {type: integer}
    TailRecord:
      allOf: [{$ref: "#/components/schemas/Record"}]
      type: object
      required: [cursor]
      properties:
        cursor: {type: string}
        clock: {type: integer}
        started: {type: integer}
    TailMark:
      description: A line of a tail that is no record.
      type: object
      properties:
        cursor: {type: string}
        clock: {type: integer, description: "All that arrived before, in microseconds since 1970, has been sent."}
        started: {type: integer, description: "The manager's start, likewise."}
        gap: {type: string, description: "Why records are missing before the cursor."}
        places: {type: string, description: "The cursor for other managers' tails."}
        end: {type: boolean, description: "The time `until` has passed."}
      minProperties: 1
    PostMortem:
      allOf: [{$ref: "#/components/schemas/Job"}]
      type: object
      required: [events]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/JobEvent"}}
        first_failure: {$ref: "#/components/schemas/JobEvent"}
        left_out: {type: integer, description: "How many events did not fit."}
    JobEvent:
      description: Like ones are folded into the first, which then has `count`, `nodes`, `last` and `pattern`.
      allOf: [{$ref: "#/components/schemas/Record"}]
      type: object
      required: [kind]
      properties:
        kind: {type: string, enum: [job, state, hardware, warning, trace]}
        nodes: {type: string}
        last: {$ref: "#/components/schemas/Time"}
        first_failure: {type: boolean}
    SilentNode:
      type: object
      required: [name, state]
      properties:
        name: {type: string}
        cname: {type: string}
        state: {$ref: "#/components/schemas/NodeState"}
        last: {$ref: "#/components/schemas/Record"}
    Compaction:
      type: object
      required: [blocks_before, blocks_after, bytes_before, bytes_after]
      properties:
        blocks_before: {type: integer}
        blocks_after: {type: integer}
        bytes_before: {type: integer}
        bytes_after: {type: integer}
    Opinion:
      type: object
      required: [state]
      properties:
        state: {$ref: "#/components/schemas/NodeState"}
        reason: {type: string}
        since: {$ref: "#/components/schemas/Time"}
        set_by: {type: string}
        source: {type: string}
    Node:
      allOf: [{$ref: "#/components/schemas/Opinion"}]
      type: object
      required: [name]
      properties:
        name: {type: string}
        cname: {type: string}
        nid: {type: integer}
        type: {type: string}
        aliases: {type: array, items: {type: string}}
        cabinet: {type: string}
        chassis: {type: string}
        slot: {type: string}
        opinions: {type: array, items: {$ref: "#/components/schemas/Opinion"}}
        jobs: {type: array, items: {type: string}}
        attrs: {$ref: "#/components/schemas/Texts"}
        readings: {type: array, items: {$ref: "#/components/schemas/Reading"}}
        stale: {type: boolean}
    Reading:
      type: object
      required: [name, value, time]
      properties:
        name: {type: string}
        value: {type: number}
        unit: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        anomaly: {$ref: "#/components/schemas/Anomaly"}
    Anomaly:
      type: object
      required: [against, usual, score, since]
      properties:
        against: {type: string, enum: [peers, past]}
        usual: {type: number}
        score: {type: number}
        since: {$ref: "#/components/schemas/Time"}
    NodeGroup:
      allOf: [{$ref: "#/components/schemas/Opinion"}]
      type: object
      required: [count, nodes]
      properties:
        count: {type: integer}
        nodes: {type: string}
        stale: {type: boolean}
    NodeCounts:
      type: object
      required: [count, up, suspect, drain, down, maint, unknown]
      properties:
        count: {type: integer}
        up: {type: integer}
        suspect: {type: integer}
        drain: {type: integer}
        down: {type: integer}
        maint: {type: integer}
        unknown: {type: integer}
        stale: {type: boolean}
    NodeSet:
      allOf: [{$ref: "#/components/schemas/Count"}]
      type: object
      properties:
        stale: {type: boolean}
    NodeEvent:
      type: object
      required: [time, change, name, kind]
      properties:
        time: {$ref: "#/components/schemas/Time"}
        change: {type: integer}
        name: {type: string}
        kind: {type: string, enum: [set, clear, note, reboot, inventory]}
        source: {type: string}
        opinion: {$ref: "#/components/schemas/NodeState"}
        state: {$ref: "#/components/schemas/NodeState"}
        previous: {$ref: "#/components/schemas/NodeState"}
        reason: {type: string}
        set_by: {type: string}
        note: {type: string}
        evidence: {type: string}
        past: {type: boolean, description: "A late or imported event, which has no state."}
        stale: {type: boolean}
    Change:
      type: object
      required: [change]
      properties:
        change: {type: integer}
        stale: {type: boolean}
    NodeSetOrder:
      type: object
      required: [nodes]
      properties:
        nodes: {type: string}
        state: {type: string, enum: [up, suspect, drain, down, maint]}
        reason: {type: string}
        attrs: {$ref: "#/components/schemas/Texts"}
        source: {type: string, description: "admin (the default), scheduler, hardware, agent or trigger:NAME."}
        evidence: {type: string}
    NodeClearOrder:
      type: object
      required: [nodes]
      properties:
        nodes: {type: string}
        source: {type: string}
    NodeNoteOrder:
      type: object
      required: [nodes, note]
      properties:
        nodes: {type: string}
        note: {type: string}
    NodeChange:
      type: object
      required: [change, nodes, changed]
      properties:
        change: {type: integer}
        nodes: {type: integer}
        changed: {type: integer}
        overridden: {type: array, items: {$ref: "#/components/schemas/NodeGroup"}, description: "Kept worse by another source."}
    NodeImport:
      type: object
      required: [change, nodes, added, changed, format]
      properties:
        change: {type: integer}
        nodes: {type: integer}
        added: {type: integer}
        changed: {type: integer}
        format: {type: string}
    TaskOrder:
      type: object
      required: [nodes, kind]
      properties:
        nodes: {type: string}
        kind: {type: string, enum: [action, ping, trace]}
        args: {type: object}
        timeout: {type: string, description: "A duration; one minute by default."}
    TaskOutcome:
      type: object
      required: [name, ok]
      properties:
        name: {type: string}
        ok: {type: boolean}
        result: {type: object}
        cause: {type: string}
        in_doubt: {type: boolean}
    Job:
      type: object
      required: [id, state]
      properties:
        id: {type: string}
        step: {type: string}
        array_id: {type: string}
        name: {type: string}
        scheduler: {type: string}
        cluster: {type: string}
        user: {type: string}
        uid: {type: integer}
        account: {type: string}
        partition: {type: string}
        state: {type: string, description: "Slurm's word, for every scheduler."}
        exit_code: {type: integer}
        signal: {type: integer}
        nodes: {type: string}
        node_count: {type: integer}
        exec_host: {type: string}
        reservation: {type: string}
        apid: {type: string}
        batch_id: {type: string}
        submit: {$ref: "#/components/schemas/Time"}
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
        end_unknown: {type: boolean}
        stale: {type: boolean}
    Reservation:
      type: object
      required: [name, state]
      properties:
        name: {type: string}
        scheduler: {type: string}
        cluster: {type: string}
        state: {type: string}
        nodes: {type: string}
        node_count: {type: integer}
        batch_id: {type: string}
        users: {type: string}
        accounts: {type: string}
        flags: {type: string}
        claims: {type: array, items: {$ref: "#/components/schemas/Claim"}}
        submit: {$ref: "#/components/schemas/Time"}
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
        stale: {type: boolean}
    Claim:
      description: An ALPS application in a reservation.
      type: object
      required: [apid]
      properties:
        apid: {type: string}
        nodes: {type: string}
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
    Rule:
      type: object
      required: [name, file, kind, enabled, actions, mutes]
      properties:
        name: {type: string}
        description: {type: string}
        file: {type: string}
        kind: {type: string}
        enabled: {type: boolean}
        actions: {type: array, items: {type: string}}
        last_fired: {$ref: "#/components/schemas/Time"}
        mutes: {type: array, items: {$ref: "#/components/schemas/MuteEnd"}}
        matched: {type: integer}
        fired: {type: integer}
        untrusted: {type: integer}
        suppressed: {type: integer}
        inhibited: {type: integer}
        muted: {type: integer}
        limited: {type: integer}
        site_limited: {type: integer}
        stale: {type: integer}
        too_deep: {type: integer}
        regex_cut: {type: integer}
        keys_dropped: {type: integer}
        capped: {type: integer}
        failed: {type: integer}
        keys: {type: integer}
        running: {type: integer}
        waiting: {type: integer}
    MuteEnd:
      type: object
      properties:
        nodes: {type: string}
        until: {$ref: "#/components/schemas/Time"}
    Mute:
      allOf: [{$ref: "#/components/schemas/MuteEnd"}]
      type: object
      required: [name]
      properties:
        name: {type: string}
        unknown_nodes: {type: string, description: "Those of `nodes` that are not in the inventory."}
    MuteOrder:
      type: object
      required: [name, for]
      properties:
        name: {type: string}
        for: {type: string, description: "A duration; 0 ends the mute."}
        nodes: {type: string}
    Reload:
      type: object
      required: [rules, files]
      properties:
        rules: {type: integer}
        files: {type: integer}
    Token:
      type: object
      required: [name, role, created, created_by]
      properties:
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        node: {type: string}
        created: {$ref: "#/components/schemas/Time"}
        created_by: {type: string}
        expires: {$ref: "#/components/schemas/Time"}
        expired: {type: boolean}
    NewToken:
      type: object
      required: [name, role, token]
      properties:
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        node: {type: string}
        expires: {$ref: "#/components/schemas/Time"}
        token: {type: string, description: "The secret, shown only here."}
    TokenDigest:
      type: object
      required: [digest, name, role]
      properties:
        digest: {type: string}
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        node: {type: string}
        expires: {type: integer, description: "Microseconds since 1970."}
    TokenStamp:
      type: object
      required: [stamp]
      properties:
        stamp: {type: integer}
    Report:
      description: A beat, or the result or error of a task.
      type: object
      required: [node]
      properties:
        node: {type: string}
        age_ms: {type: integer}
        beat: {$ref: "#/components/schemas/Beat"}
        task: {type: string}
        result: {type: object}
        error: {type: string}
    Beat:
      type: object
      required: [agent, state]
      properties:
        agent: {type: string}
        state: {$ref: "#/components/schemas/NodeState"}
        reason: {type: string}
        inventory: {$ref: "#/components/schemas/Texts"}
    Task:
      type: object
      required: [node, task, agent, kind, ttl_ms]
      properties:
        node: {type: string}
        task: {type: string}
        agent: {type: string}
        kind: {type: string}
        args: {type: object}
        by: {type: string}
        ttl_ms: {type: integer}
    ReportEnd:
      type: object
      required: [cursor, interval_ms]
      properties:
        cursor: {type: integer}
        interval_ms: {type: integer}
        arrived: {type: integer}
        left: {type: integer}
    RelayReceipt:
      type: object
      required: [accepted, route]
      properties:
        accepted: {type: integer}
        route: {type: string}
    Lease:
      type: object
      required: [fence]
      properties:
        fence: {type: integer, description: "0 if it is not held by the caller."}
        holder: {type: string}
    StatePart:
      type: object
      required: [part, whole, format, hex]
      properties:
        part: {type: integer}
        whole: {$ref: "#/components/schemas/Switch"}
        format: {type: integer}
        hex: {type: string}
    Saved:
      type: object
      required: [saved]
      properties:
        saved: {type: boolean}
