"""Farms of several projects, for simulated workers."""

from support.farm import wait_for, write_matrix


def write_recipe(folder, name, pythons=("3.12",), needs=(), axes=None, **env):
    """Names in capitals go to `build.env`, which tells a Peer what to make."""
    folder.mkdir(exist_ok=True)
    build = {"env": env, "requires": list(needs)}
    matrix = write_matrix(folder, axes={"python": pythons, **(axes or {})}, name=name, build=build)
    return matrix.rename(folder / f"{name}.yaml")


def failing(reasons):
    """A Peer's `decide`. Builds fail where `reasons` has their project, or (project, Python)."""

    def decide(order):
        project, python = order["project"], order["target"]["python"]
        reason = reasons.get(project) or reasons.get((project, python))
        if order["stage"] != "build" or not reason:
            return {}
        return {"fault": "package", "reason": reason.format(project=project, **order["target"])}

    return decide


def counts(report):
    return {state: count for state, count in report["counts"].items() if count}


def states(farm, project):
    """Of its cells, by their Pythons."""
    return {c["python"]: c["state"] for c in farm.run("status", project, status=None)["cells"]}


def settled(farm):
    """The farm's report, once nothing is building."""

    def report():
        found = farm.run("status", status=None)["farm"]
        return not found["counts"]["building"] and found

    return wait_for(report, "the farm to settle", 300)
