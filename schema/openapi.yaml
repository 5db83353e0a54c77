openapi: 3.1.0
info:
  title: wheelyard
  version: "1"
  description: >
    The API of a coordinator. Replies may gain keys. An error has the status 400, 401, 404 or 500 and
    the body {"error": "a sentence"}. The channels, under /whl/, follow the simple repository API.
servers:
  - url: /api/v1

paths:
  /which/{project}:
    parameters:
      - {name: project, in: path, required: true, schema: {type: string}}
      - {name: torch, in: query, schema: {type: string}, description: "Alone, PyPI's build"}
      - {name: cuda, in: query, schema: {type: string}, description: "torch's CUDA build, or cpu"}
      - {name: python, in: query, schema: {type: string}}
      - {name: os, in: query, schema: {type: string, default: linux}}
      - {name: glibc, in: query, schema: {type: string}}
      - {name: libstdcxx, in: query, schema: {type: string}}
      - {name: driver, in: query, schema: {type: string}}
      - {name: gpu, in: query, schema: {type: array, items: {type: string}}}
      - {name: profile, in: query, schema: {type: string}}
    get:
      summary: The wheel that fits a stack
      responses:
        "200": &answer
          description: A hit or a miss
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
    post:
      summary: The same, for pasted text or a probed stack, with the query's parts over them
      requestBody: &paste
        content:
          application/json:
            schema:
              type: object
              properties:
                text: {type: string, description: At most 10 MiB}
                stack: {$ref: "#/components/schemas/Stack"}
      responses: {"200": *answer}

  /doctor:
    post:
      summary: The cause of a pasted error. It needs `text`, and takes the query of /which.
      requestBody: *paste
      responses:
        "200":
          description: The diagnosis
          content:
            application/json:
              schema:
                type: object
                required: [cause, candidates, stack, advice, install]
                properties:
                  cause: {type: string}
                  candidates: &strings {type: array, items: {type: string}}
                  stack: {type: object, additionalProperties: {type: string}}
                  advice: {type: [string, array]}
                  install: &maybe {type: [string, "null"]}

  /wheels/{sha256}:
    parameters:
      - &sha256 {name: sha256, in: path, required: true, schema: {type: string, pattern: "^[0-9a-f]{64}$"}}
    get:
      summary: A wheel of the catalog, with its manifest and evidence
      responses:
        "200":
          description: The wheel
          content: {application/json: {schema: {$ref: "#/components/schemas/Wheel"}}}

  /wheels:
    post:
      summary: Catalog a wheel that `wheelyard import` has read
      security: &token [{token: []}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [origin, sha256, manifest]
              properties:
                origin: {type: string, format: uri}
                sha256: {type: string}
                size: {type: integer}
                manifest: {type: object}
                ruled_out: *strings
                test: {type: [object, "null"], description: "torch, cuda, python and os to test it on"}
                metadata: {<<: *maybe, description: "For a test: the blob of its METADATA"}
                skip_load: *strings
      responses:
        "200":
          description: Whether it was new, and the release that tests it
          content:
            application/json:
              schema: {type: object, required: [wheel, sha256, new, release]}

  /yank:
    post:
      summary: Yank a wheel by its file name, or undo that
      security: *token
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [wheel]
              properties: {wheel: {type: string}, reason: *maybe, undo: {type: boolean}}
      responses:
        "200":
          description: The wheels of that name
          content:
            application/json:
              schema:
                type: object
                required: [wheels]
                properties: {wheels: {type: array, items: {$ref: "#/components/schemas/Wheel"}}}

  /blobs/{sha256}:
    parameters: [*sha256]
    put:
      summary: Store a file that a submission will name; a folder goes as a tar archive
      security: *token
      requestBody: {content: {application/octet-stream: {}}}
      responses:
        "201": {description: It is on disk, content: {application/json: {schema: {type: object}}}}

  /releases:
    get:
      summary: The latest hundred releases, without their cells
      responses:
        "200":
          description: From the newest
          content:
            application/json:
              schema:
                type: object
                required: [releases]
                properties: {releases: {type: array, items: {$ref: "#/components/schemas/Release"}}}
    post:
      summary: Submit a matrix
      security: *token
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [matrix]
              properties:
                matrix: {type: string, description: The file's text}
                file: {type: string, description: "Its name, for messages"}
                folder: {type: string, description: What a relative path under source.git starts from}
                files:
                  type: object
                  additionalProperties: {type: string}
                  description: Each path that the matrix names, to the sha256 of its blob
                rebuild: {type: boolean}
      responses:
        "201": &release
          description: The release with its cells
          content: {application/json: {schema: {$ref: "#/components/schemas/Release"}}}

  /releases/{release}:
    parameters:
      - &number {name: release, in: path, required: true, schema: {type: string}, description: "A number, or latest"}
    get:
      summary: A release
      responses: {"200": *release}

  /releases/{release}/cancel:
    parameters: [*number]
    post:
      summary: Stop unfinished cells
      security: *token
      requestBody: &cells
        content:
          application/json:
            schema:
              type: object
              properties: {cells: {<<: *strings, description: Patterns over ids; none means all}}
      responses: {"200": *release}

  /releases/{release}/retry:
    parameters: [*number]
    post:
      summary: Queue failed and cancelled cells again
      security: *token
      requestBody: *cells
      responses: {"200": *release}

  /releases/{release}/attempts:
    parameters: [*number, {name: cell, in: query, schema: {type: string}}]
    get:
      summary: The attempts behind a release or one of its cells, each build with its environment
      responses:
        "200":
          description: From the oldest
          content:
            application/json:
              schema:
                type: object
                required: [attempts]
                properties:
                  attempts:
                    type: array
                    items:
                      type: object
                      required: [id, cell, stage, worker, outcome, started_at, finished_at, log_size, result]
                      properties: {outcome: {enum: [running, passed, failed, lost, cancelled]}}

  /attempts/{attempt}/log:
    parameters:
      - {name: attempt, in: path, required: true, schema: {type: integer}}
      - {name: offset, in: query, schema: {type: integer, default: 0}}
    get:
      summary: About a megabyte of a log, from a byte on; nothing at its end
      responses:
        "200": {description: The bytes, content: {text/plain: {}}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: What the state folder's file "token" holds}
  schemas:
    Stack:
      type: object
      properties:
        torch: *maybe
        cuda: {<<: *maybe, description: "torch's build: 12.8, cpu, rocm6.2"}
        toolkit: {<<: *maybe, description: nvcc's version}
        driver_cuda: {<<: *maybe, description: The newest CUDA that the driver supports}
        python: *maybe
        os: *maybe
        arch: *maybe
        glibc: *maybe
        libstdcxx: *maybe
        driver: *maybe
        profile: *maybe
        gpus:
          type: array
          items: {type: object, required: [name], properties: {name: {type: string}, capability: *maybe}}
        notes: *strings
    Answer:
      type: object
      required: [stack, match, rejected, nearest, matrix_row, notes]
      properties:
        stack: {$ref: "#/components/schemas/Stack"}
        match:
          type: [object, "null"]
          required: [wheel, url, sha256, verdict, reasons, unchecked, evidence, install, install_uv, pyproject]
          properties: {verdict: {enum: [tested, links, unknown]}, reasons: *strings, unchecked: *strings}
        rejected:
          type: array
          items: {type: object, required: [wheel, reasons], properties: {reasons: *strings}}
        nearest:
          type: [object, "null"]
          required: [wheel, verdict, changes, advice]
          properties: {changes: {type: array, items: {type: object, required: [part, from, to]}}}
        matrix_row: *maybe
        notes: *strings
    Wheel:
      type: object
      required: [project, wheel, sha256, size, origin, channel, yanked, evidence]
      properties: {origin: *maybe, channel: *maybe, yanked: *maybe, manifest: {type: [object, "null"]}}
    Release:
      type: object
      required: [release, project, snapshot, revision, created_at]
      properties:
        release: {type: integer}
        created_at: {type: integer, description: Milliseconds since 1970}
        finished: {type: boolean}
        changed: {type: integer, description: How many cells a cancel or a retry changed}
        cells:
          type: array
          items:
            type: object
            required: [id, torch, cuda, python, os, state, stage, fault, reason, notes, wheel, sha256]
            properties:
              state: {enum: [queued, running, published, failed, cancelled, skipped]}
              stage: {enum: [plan, snapshot, build, stamp, audit, smoke, publish]}
              fault: {enum: [none, package, torch, farm]}
              reason: *maybe
              wheel: *maybe
              sha256: *maybe
