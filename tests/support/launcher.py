"""The launcher as the build stage sets it up, for tests that run the compilers themselves."""

import json

from support.programs import BUILD, run


class Stage:
    def __init__(self, root, python, toolkit, env, archs=(), gpu=None, sharing=None, **build):
        self.root, self.source = root, root / "source"
        self.source.mkdir(parents=True, exist_ok=True)
        (root / "tmp").mkdir()
        self.state = {
            "python": str(python),
            "toolkit": str(toolkit),
            "gpu": gpu,
            "env": {**env, "CUDA_HOME": str(toolkit), "TMPDIR": str(root / "tmp")},
            "spec": {"recipe": {"build": build}, "sharing": sharing or {}},
            "result": {"environment": {"gpu_archs": list(archs)}},
        }
        self.act("prepare")
        self.env = self.state["env"]

    def act(self, action):
        """Returns the result so far."""
        (self.root / "stage.json").write_text(json.dumps(self.state))
        done = run(BUILD / "tests/unit/build/launcher_stage", self.root, action)
        self.state, self.log = json.loads(done.stdout), done.stderr
        return self.state["result"]

    def shell(self, line, **options):
        return run("sh", "-ec", line, env=self.env, cwd=self.source, timeout=300, **options)

    def compiles(self, name="compiles.jsonl"):
        journal = self.root / name
        lines = journal.read_text().splitlines() if journal.exists() else []
        return [json.loads(line) for line in lines]
