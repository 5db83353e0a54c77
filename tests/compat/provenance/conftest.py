import pytest
from support.farm import StateFolder, serving, write_matrix
from support.installers import Builder
from support.programs import run


@pytest.fixture(scope="session")
def stocked(tmp_path_factory):
    """`top` needs `base`. They come from a worker that builds nothing."""
    folder = tmp_path_factory.mktemp("stocked")
    with serving(folder / "state") as farm, Builder(farm.workers):
        for name, needs in ("base", ""), ("top", "base"):
            env = {"MARK": name, "REQUIRES": needs}
            farm.run("submit", write_matrix(folder, name=name, build={"env": env}), "--wait")
    return farm.state


class Farm(StateFolder):
    def copy(self, to):
        run("cp", "--archive", self.state, to)
        return Farm(to)

    def impostor(self, to):
        """The same wheels, under a key that has nothing to do with this farm's."""
        other = self.copy(to)
        (to / "signing-key.pem").unlink()
        assert other.key() != self.key()
        return other

    def key(self):
        return self.run("key", "show")["key"]

    def export(self, site):
        """Gives `base`'s wheel there."""
        self.run("export", site, "--overwrite")
        (wheel,) = site.rglob("base-*.whl")
        return wheel


@pytest.fixture
def farm(stocked, tmp_path):
    return Farm(stocked).copy(tmp_path / "state")
