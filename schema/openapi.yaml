openapi: 3.1.0
info:
  title: wheelyard
  version: "1"
  description: >
    This is the API of a coordinator. Replies may gain keys in later versions. An error has the status
    400, 401, 403, 404, 409, 500 or 503, and the body {"error": "a sentence"}. 403 means that the Host
    header is not allowed, or that a POST came from another site's page. 503 comes with Retry-After,
    and means that nothing was done. On a private farm, every route needs a token. The coordinator
    also serves /healthz, /metrics and the channels, which are under /whl/ and follow the simple
    repository API.
servers:
  - url: /api/v1

paths:
  /which/{project}:
    parameters:
      - {name: project, in: path, required: true, schema: {type: string}}
      - {name: torch, in: query, schema: {type: string}, description: "torch's version. Without cuda, it means PyPI's build."}
      - {name: cuda, in: query, schema: {type: string}, description: "The CUDA version of torch's build, or cpu"}
      - {name: python, in: query, schema: {type: string}}
      - {name: os, in: query, schema: {type: string, default: linux}}
      - {name: glibc, in: query, schema: {type: string}}
      - {name: libstdcxx, in: query, schema: {type: string}}
      - {name: driver, in: query, schema: {type: string}}
      - {name: gpu, in: query, schema: {type: array, items: {type: string}}}
      - {name: profile, in: query, schema: {type: string}}
      - {name: variant, in: query, schema: {type: string}}
      - {name: version, in: query, schema: {type: string}, description: "A version specifier, such as <2"}
      - {name: pre, in: query, schema: {type: boolean}, description: "Allow pre-releases, as pip's --pre does."}
    get:
      summary: Find the wheel that fits a stack (a torch, CUDA, Python and machine)
      responses:
        "200": &answer
          description: The wheel that fits, or the reasons why none does
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
    post:
      summary: Find the wheel for pasted text or a probed stack. Query parameters override the body.
      requestBody: &paste
        content:
          application/json:
            schema:
              type: object
              properties:
                text: {type: string, description: Pasted text of at most 10 MiB}
                repeat: {type: boolean, description: "If true, finding no wheel is not counted as demand"}
                stack: {$ref: "#/components/schemas/Stack"}
      responses: {"200": *answer}

  /doctor:
    post:
      summary: Explain a pasted error. This needs `text`, and takes the query parameters of /which.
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
      summary: Get a wheel in the catalog, with its manifest and evidence
      responses:
        "200":
          description: The wheel
          content: {application/json: {schema: {$ref: "#/components/schemas/Wheel"}}}

  /wheels:
    post:
      summary: Add a wheel that `wheelyard import` has read to the catalog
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
                test: {type: [object, "null"], description: "The torch, cuda, python and os to test it on"}
                metadata: {<<: *maybe, description: "For a test, the hash of the blob that holds its METADATA"}
                skip_load: *strings
      responses:
        "200":
          description: Whether the wheel was new to the catalog, and the release that tests it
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
      summary: Upload a file that a submission will name. Send a folder as a tar archive.
      security: *token
      requestBody: {content: {application/octet-stream: {}}}
      responses:
        "201": {description: The file is stored., content: {application/json: {schema: {type: object}}}}

  /releases:
    get:
      summary: List the latest 100 releases, without their cells
      parameters:
        - name: unsettled
          in: query
          schema: {enum: ["1"]}
          description: >
            List only the releases that are running or held, and each project's latest release if it
            has failed or cancelled cells.
      responses:
        "200":
          description: The releases, newest first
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
            schema: &submission
              type: object
              required: [matrix]
              properties:
                matrix: {type: string, description: "The text of the matrix file, which may not have `extends`"}
                fixed:
                  type: [object, "null"]
                  description: What the client found for the things that the matrix leaves open
                  properties:
                    builds: {type: array, items: {type: object}, description: "The builds of torch that open axes choose from, each with torch, cuda, python and os"}
                    ref: {type: [string, "null"], description: The tag that takes the place of a pattern}
                    sdist: {type: [string, "null"], description: "The sdist's requirement, pinned to one version"}
                    commit: {type: [string, "null"], description: The commit that the ref names now}
                    version: {type: [string, "null"], description: The version that the tag or the sdist promises}
                file: {type: string, description: "The file's name, which is used in messages"}
                folder: {type: string, description: A relative path in source.git starts from this folder.}
                files:
                  type: object
                  additionalProperties: {type: string}
                  description: This maps each path that the matrix names to the sha256 of its blob.
                rebuild: {type: boolean}
                only: {<<: *strings, description: Patterns that select cells by id. The default is all cells.}
                no_cache: {type: boolean}
                verify_cache: {type: boolean, description: "Compile a sample of the cache's hits again, and compare."}
                reset_cache: {type: boolean, description: "Use nothing that the project has cached so far, and turn its cache on if it is off."}
                preflight: {type: boolean, description: "Run the preflight of each cell, and build nothing."}
                hold: {type: boolean, description: Publish nothing until the release is promoted.}
      responses:
        "201": &release
          description: The release with its cells
          content: {application/json: {schema: {$ref: "#/components/schemas/Release"}}}

  /sync/plan:
    post:
      summary: Compare recipes with the farm, and change nothing
      security: *token
      requestBody: &sync
        content:
          application/json:
            schema:
              type: object
              properties:
                recipes: {type: array, items: *submission, description: "Each needs a `file` of its own, and comes after those that it needs."}
                unchanged: {<<: *strings, description: The files of other recipes that the farm keeps as they are}
                problems: {type: object, additionalProperties: {type: string}, description: This maps the file of each recipe that cannot be used now to the reason.}
                problem: {type: [string, "null"], description: "Why nothing can be done at all. It is noted for the farm's status, and the rest is ignored."}
                retry: {type: boolean, description: Count known failures as missing.}
                max_cells: {type: integer, description: "Nothing is submitted if more cells than this are missing. The default is 1,000."}
      responses: &synced
        "200":
          description: How the farm compares with each recipe
          content:
            application/json:
              schema:
                type: object
                required: [recipes, problem]
                properties:
                  problem: {type: [string, "null"], description: Why no cell is submitted}
                  recipes:
                    type: array
                    items:
                      type: object
                      required: [file, published, cells]
                      properties:
                        file: {type: string}
                        project: {type: [string, "null"]}
                        source: {type: [string, "null"]}
                        problem: {type: [string, "null"], description: Why this recipe was passed over}
                        changed: {type: boolean, description: A sync has something to submit or to note for it.}
                        published: {type: integer}
                        release: {type: integer, description: "The release that was made for its missing cells, or 0"}
                        cells:
                          type: array
                          description: The cells that are not published
                          items:
                            type: object
                            required: [id, state]
                            properties:
                              id: {type: string}
                              state: {enum: [building, held, failing, reused, new]}
                              release: {type: integer}
                              reason: {type: [string, "null"]}
                              seconds: {type: integer, description: "The estimate for a new cell's build, or 0"}

  /sync:
    post:
      summary: Submit the missing cells of recipes, and note what they want
      description: The farm forgets every recipe that the request does not name. It keeps their wheels.
      security: *token
      requestBody: *sync
      responses: *synced

  /releases/{release}:
    parameters:
      - &number {name: release, in: path, required: true, schema: {type: string}, description: "A release's number, or latest"}
    get:
      summary: Get a release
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
              properties: {cells: {<<: *strings, description: Patterns that select cells by id. The default is all cells.}}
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
                from: {enum: [build, stamp, audit, smoke], description: "By default, each cell continues from where it stopped."}
      responses: {"200": *release}

  /releases/{release}/attempts:
    parameters: [*number, {name: cell, in: query, schema: {type: string}}]
    get:
      summary: List the attempts of a release or of one cell, with the environment of each build
      description: >
        A maintainer gets all of a build's variables. Other readers get only those from `build.env`
        and those that configure the compilers, and only if they hold no secret.
      responses:
        "200":
          description: The attempts, oldest first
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
                      required: [id, cell, stage, helps, worker, outcome, started_at, finished_at, log_size, result]
                      properties:
                        helps: {type: boolean, description: It only compiles files for the build's own attempt}
                        outcome: {enum: [running, passed, failed, lost, cancelled, handed_over]}
                        result:
                          type: [object, "null"]
                          properties:
                            environment:
                              type: [object, "null"]
                              properties:
                                toolchain:
                                  description: The fetched GCC and sysroot, such as gcc12-glibc2.28. It is null if the worker's own compiler was used.
                                  type: [string, "null"]
                                left_out_archs:
                                  description: The cell's GPU architectures that the package ruled out
                                  type: array
                                  items: {type: string}
                                adjustments:
                                  description: How the build differed from what the package asked for
                                  type: array
                                  items: {type: string}

  /attempts/{attempt}/log:
    parameters:
      - {name: attempt, in: path, required: true, schema: {type: integer}}
      - {name: offset, in: query, schema: {type: integer, default: 0}}
    get:
      summary: Read about 1 MiB of a log from an offset. At the end of the log, the reply is empty.
      description: >
        Unless the reader is a maintainer, each byte of a secret is replaced by `*`. Only maintainers
        can read a build or smoke test log that was stored before format 6 of the state folder.
      responses:
        "200": {description: The text of the log, content: {text/plain: {}}}

  /overview:
    parameters:
      - &offset {name: offset, in: query, schema: {type: integer, minimum: 0}, description: Leave out this many.}
      - {name: project, in: query, schema: {type: string}, description: List only this project's releases.}
    get:
      summary: List 30 releases from the newest, with their cells counted by state, and the available projects
      responses:
        "200":
          description: The releases and the projects
          content:
            application/json:
              schema:
                type: object
                required: [releases, total, projects]
                properties:
                  total: {type: integer}
                  releases:
                    type: array
                    items:
                      type: object
                      required: [release, project, created_at, queued, running, published, failed, cancelled, skipped]
                  projects: {type: array, items: {type: object, required: [project, version, wheels]}}

  /queue:
    parameters: [*offset]
    get:
      summary: List 50 of the jobs that wait for a worker, from the oldest
      responses:
        "200":
          description: The jobs, and how many wait in all
          content:
            application/json:
              schema:
                type: object
                required: [jobs, total]
                properties:
                  jobs: {type: array, items: {type: object, required: [release, project, cell, stage, reason]}}
                  total: {type: integer}

  /demand:
    parameters:
      - {name: offset, in: query, schema: {type: integer, minimum: 0}, description: The `next` of the previous reply}
    get:
      summary: List 25 of the stacks for which /which found no wheel and none fits yet, from the most wanted
      responses:
        "200":
          description: The stacks, each with the line that would build it
          content:
            application/json:
              schema:
                type: object
                required: [wanted, next]
                properties:
                  next: {type: [integer, "null"]}
                  wanted:
                    type: array
                    items:
                      type: object
                      required: [project, torch, cuda, python, os, gpu, driver, glibc, version, variant, count, asked_at, line, advice, notes]

  /packages:
    get:
      summary: List the packages that have published or imported wheels
      responses:
        "200":
          description: The packages, by name
          content:
            application/json:
              schema:
                type: object
                required: [packages]
                properties:
                  packages:
                    type: array
                    items: &package
                      type: object
                      required: [project, version, wheels, torches, published_at, summary, license, upstream]

  /packages/{project}:
    parameters:
      - {name: project, in: path, required: true, schema: {type: string}}
    get:
      summary: Describe a package, with all its wheels from the newest version
      responses:
        "200":
          description: The package
          content:
            application/json:
              schema:
                allOf: [*package]
                required: [files]
                properties:
                  files:
                    type: array
                    items:
                      type: object
                      required: [wheel, sha256, version, url, size, published_at, yanked, torch, cuda, os, variant, pythons]
                      properties:
                        preferred_on: {type: array, description: The Pythons on which installers take this file}
                        superseded_by: {type: [string, "null"], description: "If there are none, the file that they take"}

  /choices:
    get:
      summary: List the projects, torch builds and GPUs that a user can choose from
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
      summary: Get one cell of a release, with its project
      responses:
        "200":
          description: The cell
          content: {application/json: {schema: {type: object, required: [id, project, state, stage, reason]}}}

  /status:
    get:
      summary: Count the farm's cells by project and by torch, and group its failures by cause
      responses:
        "200":
          description: The farm. The cells, failures and problems of each project are left empty.
          content:
            application/json:
              schema:
                type: object
                required: [counts, torches, projects, failures, problems, compiles]
                properties:
                  counts: {$ref: "#/components/schemas/CellCounts"}
                  torches: {$ref: "#/components/schemas/TorchCounts"}
                  projects: {type: array, items: {$ref: "#/components/schemas/Project"}}
                  failures: {$ref: "#/components/schemas/Failures"}
                  problems: {<<: *strings, description: Trouble with recipes and webhooks}
                  compiles: {type: object, description: "The sums over all cells, as in a release's cell"}

  /projects/{project}:
    parameters:
      - {name: project, in: path, required: true, schema: {type: string}}
    get:
      summary: Get a project, with the state of each of its cells
      responses:
        "200": &project
          description: The project
          content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}
    post:
      summary: Change a project's settings. Those that the body leaves out stay as they are.
      security: *token
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/ProjectSettings"}}}
      responses: {"200": *project}

  /projects/{project}/dismiss:
    parameters:
      - {name: project, in: path, required: true, schema: {type: string}}
    post:
      summary: Stop counting a project's failed and cancelled cells, unless a recipe wants them
      security: *token
      responses: {"200": *project}

  /projects/{project}/wheels:
    parameters:
      - {name: project, in: path, required: true, schema: {type: string}}
      - {name: name, in: query, schema: {type: string}, description: The file name must contain this text.}
    get:
      summary: List up to 200 of a project's wheels, newest version first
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
      summary: List the torch builds that the audit ruled out, and the minimum driver version for each GPU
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
                    description: The minimum versions that the wheel needs
                    type: object
                    required: [glibc, libstdcxx, driver, gpus]
                    properties:
                      gpus: {type: array, items: {type: object, required: [capability, driver, obstacle]}}

  /wheels/{sha256}/reach/{profile}:
    parameters:
      - *sha256
      - {name: profile, in: path, required: true, schema: {type: string}, description: A profile's key or name}
    get:
      summary: Get the wheel's verdict on one torch build
      responses:
        "200":
          description: The verdict, as `check --json` gives it
          content: {application/json: {schema: {type: object, required: [verdict, reasons, notes, missing]}}}

  /targets:
    get:
      summary: Get the state of each publish target
      responses:
        "200":
          description: The configured targets
          content: {application/json: {schema: {$ref: "#/components/schemas/Targets"}}}

  /publish:
    post:
      summary: Sync the targets now, retry refused files, and resume paused targets
      security: *token
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                targets: {type: array, items: {type: string}, description: The default is all targets.}
                verify: {type: boolean, description: Check the hash of every file again.}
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
                    description: If present, this many cells first get a higher build number and another test.

  /workers:
    get:
      summary: List the workers, the first 200 queued jobs, and the pools
      responses:
        "200": &workers
          description: The workers, the queue and the pools
          content: {application/json: {schema: {$ref: "#/components/schemas/Workers"}}}

  /workers/{worker}/{action}:
    parameters:
      - {name: worker, in: path, required: true, schema: {type: string}}
      - {name: action, in: path, required: true, schema: {enum: [drain, resume, forget]}}
    post:
      summary: Stop giving a worker jobs (drain), end a drain or quarantine (resume), or remove a disconnected worker from the list (forget)
      security: *token
      responses: {"200": *workers}

  /tokens:
    get:
      summary: List the names and roles of the tokens
      security: *token
      responses:
        "200": &tokens
          description: The tokens, oldest first
          content:
            application/json:
              schema:
                type: object
                required: [tokens]
                properties:
                  tokens: {type: array, items: {type: object, required: [name, role, created_at]}}
    post:
      summary: Create a token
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
                projects: {<<: *strings, description: "The only projects that a maintainer's token may change"}
      responses:
        "201":
          description: The token, which is shown only this once, and the address at which to use it
          content:
            application/json:
              schema: {type: object, required: [name, role, token, address]}

  /tokens/{token}/revoke:
    parameters: [{name: token, in: path, required: true, schema: {type: string}, description: The token's name}]
    post:
      summary: Revoke a token, and disconnect the workers that joined with it
      security: *token
      responses: {"200": *tokens}

  /key:
    get:
      summary: Show the public keys with which the farm signs
      responses:
        "200": &keys
          description: The current key, and all that are not revoked, newest first
          content:
            application/json:
              schema:
                type: object
                required: [key, keys, pem]
                properties:
                  key: {type: string, description: An Ed25519 public key as DER in base64}
                  keys: {type: array, items: {type: string}}
                  pem: {type: string, description: "The same keys in PEM, as /signing-key.pub gives them"}

  /key/rotate:
    post:
      summary: Replace the signing key with one that it endorses
      security: *token
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                revoke: {type: boolean, description: Clients that see the new key refuse all earlier ones.}
      responses: {"200": *keys}

  /provenance/{sha256}:
    parameters: [{name: sha256, in: path, required: true, schema: {type: string}}]
    get:
      summary: Get the signed provenance of a published or imported wheel
      responses:
        "200":
          description: A Sigstore bundle that holds an in-toto statement
          content:
            application/json:
              schema: {type: object, required: [mediaType, verificationMaterial, dsseEnvelope]}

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
                keep: {type: integer, description: "Expire releases that ended more than this many seconds ago. With 0, nothing expires by age."}
                max_size: {type: integer, description: "The size limit in bytes, or 0 for no limit"}
      responses:
        "200":
          description: What was removed, and how many bytes are still in use
          content:
            application/json:
              schema:
                type: object
                required: [releases, files, freed, size, over]
                properties:
                  slack: {type: integer, description: Unused bytes in the database that could not be freed yet}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: A maintainer's token}
  schemas:
    Stack:
      type: object
      properties:
        torch: *maybe
        cuda: {<<: *maybe, description: "torch's build, such as 12.8, cpu or rocm6.2"}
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
        probed: {type: boolean, description: The stack was read from the machine itself.}
        packages: {type: array, items: {type: object}, description: The installed packages that the probe found}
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
            url: {type: string, description: "For an imported wheel, only a maintainer gets the URL's query string."}
            wheels:
              type: array
              description: This wheel, then its dependencies from the same farm
              items: {type: object, required: [project, wheel, url, sha256, path]}
            torch_index: {<<: *maybe, description: "The index that has the wheel's torch, if PyPI has a different build"}
            other_torch: {type: boolean, description: The wheel is tied to another minor version of torch.}
            cpu_only: {type: boolean, description: "torch is a CUDA build, but the wheel has no GPU code."}
            gpu_untested: {type: boolean, description: "The wheel passed its smoke test, but has not run on a GPU."}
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
        held: {type: boolean, description: Its wheels are not published until it is promoted.}
        finish_at: {type: [integer, "null"], description: When it is expected to finish}
        changed: {type: integer, description: How many cells a cancel or a retry changed}
        compiles: {type: object, description: The sums over its cells}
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
              built_for: {<<: *maybe, description: The cell whose build this cell reuses}
              times: {type: [object, "null"], description: Milliseconds for each stage}
              peak_memory: {type: integer}
              compiles: {type: [object, "null"], description: "The total number of compiles, how many were cache_hits and how many of those were verified, the CPU time that they took (spent_ms) and that the cache saved (saved_ms), and the number of CUDA files (kernels) and of those whose GPU code alone came from the cache (kernels_shared)"}
    CellCounts:
      type: object
      required: [published, failing, building, missing, held]
      additionalProperties: {type: integer}
    TorchCounts:
      type: array
      description: From the newest torch
      items:
        type: object
        required: [torch, counts]
        properties: {counts: {$ref: "#/components/schemas/CellCounts"}}
    Failures:
      type: array
      description: From the most common cause
      items:
        type: object
        required: [cause, stage, fault, projects, cells]
        properties:
          cause: {type: string, description: "Their reason, with a star for each part in which they differ"}
          projects: *strings
          cells: {type: array, items: {type: object, required: [project, release, cell]}}
    ProjectSettings:
      type: object
      properties:
        share: {type: integer, minimum: 1, maximum: 1000, description: Its weight when projects compete for workers}
        keep: {type: integer, description: "Seconds for which gc keeps its finished releases, or 0 for the farm's time"}
    Project:
      type: object
      required: [name, settings, version, wheels, release, counts, torches, cells, failures, problems, compiles]
      properties:
        settings: {$ref: "#/components/schemas/ProjectSettings"}
        version: {<<: *maybe, description: The newest that is on offer}
        wheels: {type: integer, description: How many wheels are on offer}
        release: {type: integer, description: "Its latest release, or 0"}
        counts: {$ref: "#/components/schemas/CellCounts"}
        torches: {$ref: "#/components/schemas/TorchCounts"}
        failures: {$ref: "#/components/schemas/Failures"}
        problems: *strings
        cells:
          type: array
          items:
            type: object
            required: [id, torch, cuda, python, os, state, release, stage, fault, reason, wheel, version]
            properties:
              state: {enum: [published, failing, building, missing, held]}
              release: {type: integer, description: "The release that decides its state, or 0"}
              wheel: {<<: *maybe, description: "The newest wheel that passed in this cell and is not yanked"}
              imported: {type: boolean, description: That wheel was imported.}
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
              busy: {type: boolean, description: "The target is pending, or will be retried soon."}
              wheels: {type: integer, description: How many wheels the target should have}
              pending: {type: integer, description: How many of those wheels it still lacks}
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
              reason: {<<: *maybe, description: The last error before the worker was quarantined}
              offer:
                description: The worker's capabilities
                type: object
                required: [os, glibc, cores, memory, disk, gpus, driver, toolkits]
              attempts: &jobs
                type: array
                items: {type: object, required: [release, project, cell, stage, reason]}
        waiting: {type: integer}
        queue: *jobs
        pools: {type: array, items: {type: object, required: [name, jobs, trouble]}}
