openapi: 3.1.0
info:
  title: wheelyard
  version: "1"
  description: >
    The API of a coordinator. Replies may gain keys. An error has the status 400, 401, 403, 404, 409,
    500 or 503 and the body {"error": "a sentence"}. 403 is for a foreign Host header, or a POST from
    another site's page. 503 comes with Retry-After, and means that nothing was done. On a private
    farm every route needs a token. The channels, under /whl/, follow the simple repository API;
    /healthz and /metrics lie beside them.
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
      - {name: variant, in: query, schema: {type: string}}
      - {name: version, in: query, schema: {type: string}, description: "A specifier, such as <2"}
      - {name: pre, in: query, schema: {type: boolean}, description: "As pip's --pre"}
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
      parameters:
        - name: unsettled
          in: query
          schema: {enum: ["1"]}
          description: >
            Only releases that are running or held, and each project's latest if it has failed or
            cancelled cells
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
                only: {<<: *strings, description: Patterns over ids; none means all}
                no_cache: {type: boolean}
                hold: {type: boolean, description: Publish nothing until it is promoted}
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
      requestBody:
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
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                cells: *strings
                from: {enum: [build, stamp, audit, smoke], description: "Absent, where each stopped"}
      responses: {"200": *release}

  /releases/{release}/attempts:
    parameters: [*number, {name: cell, in: query, schema: {type: string}}]
    get:
      summary: The attempts behind a release or one of its cells, each build with its environment
      description: >
        A maintainer gets all of a build's variables. Others get those of `build.env` and of the
        compilers that hold no secret.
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
      description: >
        For all but maintainers, each byte of a secret is `*`. A build or smoke log that was stored
        before state format 6 needs a maintainer's token.
      responses:
        "200": {description: The bytes, content: {text/plain: {}}}

  /overview:
    get:
      summary: The newest 30 releases with their cells counted by state, and the projects on offer
      responses:
        "200":
          description: The farm at a glance
          content:
            application/json:
              schema:
                type: object
                required: [releases, projects]
                properties:
                  releases:
                    type: array
                    items:
                      type: object
                      required: [release, project, created_at, queued, running, published, failed, cancelled, skipped]
                  projects: {type: array, items: {type: object, required: [project, version, wheels]}}

  /choices:
    get:
      summary: The projects, builds of torch and GPUs that a user can choose from
      responses:
        "200":
          description: The choices
          content:
            application/json:
              schema:
                type: object
                required: [projects, builds, gpus]
                properties:
                  projects: *strings
                  builds: {type: array, items: {type: object, required: [torch, cuda, os, pypi, pythons]}}
                  gpus: {type: array, items: {type: object, required: [capability, names]}}
                  variants: {type: object, additionalProperties: *strings}

  /releases/{release}/cells/{cell}:
    parameters:
      - {name: release, in: path, required: true, schema: {type: integer}}
      - {name: cell, in: path, required: true, schema: {type: string}}
    get:
      summary: One of a release's cells, with its project
      responses:
        "200":
          description: The cell
          content: {application/json: {schema: {type: object, required: [id, project, state, stage, reason]}}}

  /projects/{project}/wheels:
    parameters:
      - {name: project, in: path, required: true, schema: {type: string}}
      - {name: name, in: query, schema: {type: string}, description: Text that the file name must hold}
    get:
      summary: Up to 200 wheels on offer, from the newest version down
      responses:
        "200":
          description: The wheels
          content:
            application/json:
              schema:
                type: object
                required: [wheels, more]
                properties:
                  wheels:
                    type: array
                    items: {type: object, required: [wheel, version, sha256, size, published_at, yanked]}
                  more: {type: boolean}

  /wheels/{sha256}/reach:
    parameters: [*sha256]
    get:
      summary: The builds of torch that the audit ruled out, and the oldest driver for each GPU
      responses:
        "200":
          description: Where the wheel may load
          content:
            application/json:
              schema:
                type: object
                required: [torch_pin, builds, floors]
                properties:
                  builds:
                    type: array
                    items: {type: object, required: [profile, torch, cuda, os, ruled_out, admitted]}
                  floors:
                    type: object
                    required: [glibc, libstdcxx, driver, gpus]
                    properties:
                      gpus: {type: array, items: {type: object, required: [capability, driver, obstacle]}}

  /wheels/{sha256}/reach/{profile}:
    parameters:
      - *sha256
      - {name: profile, in: path, required: true, schema: {type: string}, description: A key or a name}
    get:
      summary: The wheel's verdict on one build of torch
      responses:
        "200":
          description: The verdict, as `check --json` gives it
          content: {application/json: {schema: {type: object, required: [verdict, reasons, notes, missing]}}}

  /targets:
    get:
      summary: How far each publish target is
      responses:
        "200":
          description: The configured targets
          content: {application/json: {schema: {$ref: "#/components/schemas/Targets"}}}

  /publish:
    post:
      summary: Deliver to the targets now, try refused files again, and resume paused targets
      security: *token
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                targets: {type: array, items: {type: string}, description: Absent or empty means all}
                verify: {type: boolean, description: Check the hash of every file again}
      responses:
        "200":
          description: The configured targets
          content: {application/json: {schema: {$ref: "#/components/schemas/Targets"}}}

  /releases/{release}/promote:
    parameters: [{name: release, in: path, required: true, schema: {type: string}}]
    post:
      summary: Publish the wheels of a held release
      security: *token
      responses:
        "200":
          description: How many cells were published
          content:
            application/json:
              schema:
                type: object
                required: [release, was_held, promoted]
                properties:
                  release: {type: integer}
                  was_held: {type: boolean}
                  promoted: {type: integer}
                  restamping:
                    type: integer
                    description: Cells that first get a higher build number and another test, if any

  /workers:
    get:
      summary: The workers, the first 200 jobs that wait for one, and the Slurm pools
      responses:
        "200": &workers
          description: The farm
          content: {application/json: {schema: {$ref: "#/components/schemas/Workers"}}}

  /workers/{worker}/{action}:
    parameters:
      - {name: worker, in: path, required: true, schema: {type: string}}
      - {name: action, in: path, required: true, schema: {enum: [drain, resume, forget]}}
    post:
      summary: Give it no new job; undo that, or a quarantine; or drop one that is away from the list
      security: *token
      responses: {"200": *workers}

  /tokens:
    get:
      summary: The names and roles of the tokens
      security: *token
      responses:
        "200": &tokens
          description: From the oldest
          content:
            application/json:
              schema:
                type: object
                required: [tokens]
                properties:
                  tokens: {type: array, items: {type: object, required: [name, role, created_at]}}
    post:
      summary: Make a token
      security: *token
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                role: {enum: [worker, maintainer, reader], default: worker}
      responses:
        "201":
          description: The token, which cannot be had again, and the address at which to use it
          content:
            application/json:
              schema: {type: object, required: [name, role, token, address]}

  /tokens/{token}/revoke:
    parameters: [{name: token, in: path, required: true, schema: {type: string}, description: Its name}]
    post:
      summary: Revoke a token, and disconnect the workers that joined with it
      security: *token
      responses: {"200": *tokens}

  /gc:
    post:
      summary: Expire finished releases, and remove the files that nothing needs
      security: *token
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                keep: {type: integer, description: "Seconds since a release ended; 0 expires nothing by age"}
                max_size: {type: integer, description: "Bytes; 0 for no limit"}
      responses:
        "200":
          description: What went, and the bytes that are left
          content:
            application/json:
              schema:
                type: object
                required: [releases, files, freed, size, over]
                properties:
                  slack: {type: integer, description: Bytes that the database could not return}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: A maintainer's token}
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
        probed: {type: boolean, description: It was read from the machine itself}
        packages: {type: array, items: {type: object}, description: What the probe found installed}
    Answer:
      type: object
      required: [stack, match, rejected, nearest, matrix_row, notes]
      properties:
        stack: {$ref: "#/components/schemas/Stack"}
        match:
          type: [object, "null"]
          required: [wheel, url, sha256, verdict, reasons, unchecked, evidence, install, install_uv, pyproject]
          properties:
            verdict: {enum: [tested, links, unknown]}
            reasons: *strings
            unchecked: *strings
            url: {type: string, description: "Only a maintainer gets an imported URL's query"}
            wheels:
              type: array
              description: This wheel, then its dependencies from the same farm
              items: {type: object, required: [project, wheel, url, sha256, path]}
            torch_index: {<<: *maybe, description: "Where its torch is, if PyPI's is another build"}
            other_torch: {type: boolean, description: It is tied to another minor of torch}
            cpu_only: {type: boolean, description: "torch has CUDA, and the wheel has no GPU code"}
            gpu_untested: {type: boolean, description: "It is tested, but no GPU ran it"}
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
        held: {type: boolean, description: Its wheels wait to be promoted}
        finish_at: {type: [integer, "null"], description: When it is expected to finish}
        changed: {type: integer, description: How many cells a cancel or a retry changed}
        cells:
          type: array
          items:
            type: object
            required: [id, torch, cuda, python, os, state, stage, fault, reason, notes, wheel, sha256]
            properties:
              state: {enum: [queued, running, published, failed, cancelled, skipped, held]}
              stage: {enum: [plan, snapshot, build, stamp, audit, smoke, publish]}
              fault: {enum: [none, package, torch, farm]}
              reason: *maybe
              wheel: *maybe
              sha256: *maybe
              yanked: {type: boolean}
              outranked_by: {<<: *maybe, description: The file that installers take instead of its wheel}
              variant: *maybe
              torch_source: *maybe
              built_for: {<<: *maybe, description: The cell whose build it shares}
              times: {type: [object, "null"], description: Milliseconds for each stage}
              peak_memory: {type: integer}
              compiles: {type: [object, "null"], description: "Their total, and cache_hits"}
    Targets:
      type: object
      required: [targets]
      properties:
        targets:
          type: array
          items:
            type: object
            required: [name, kind, place, state, wheels, pending, refused]
            properties:
              name: {type: string}
              kind: {enum: [folder, s3, github, pypiserver, devpi]}
              place: {type: string}
              url: {type: [string, "null"]}
              state: {enum: [current, pending, waiting, incomplete, failed, paused]}
              busy: {type: boolean, description: "It is pending, or soon tried again"}
              wheels: {type: integer, description: How many are meant for it}
              pending: {type: integer, description: How many of those are not there}
              problem: {type: [string, "null"]}
              failures: {type: integer}
              next_attempt_at: {type: integer, description: "Milliseconds since 1970, or 0"}
              synced_at: {type: integer, description: "Milliseconds since 1970, or 0"}
              refused: {type: array, items: {type: string}}
    Workers:
      type: object
      required: [workers, waiting, queue, pools]
      properties:
        workers:
          type: array
          items:
            type: object
            required: [name, state, reason, drained, seen_at, offer, attempts]
            properties:
              state: {enum: [idle, busy, drained, quarantined, away]}
              reason: {<<: *maybe, description: The last fault before its quarantine}
              offer: {type: object, required: [os, glibc, cores, memory, disk, gpus, driver, toolkits]}
              attempts: &jobs
                type: array
                items: {type: object, required: [release, project, cell, stage, reason]}
        waiting: {type: integer}
        queue: *jobs
        pools: {type: array, items: {type: object, required: [name, jobs, trouble]}}
