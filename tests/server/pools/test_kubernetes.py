"""Pools and the Helm chart on a real control plane. With no kubelet, the tests run the pods."""

import base64
import contextlib
import json
import os
import socket
import subprocess

import pytest
import yaml
from control_plane import CHART, IMAGE, PROGRAMS, ControlPlane, Namespace, bare_environment
from support.farm import Coordinator, processes_naming, serving, started, wait_for, write_matrix
from support.machine import require_root
from support.peer import Peer, frame
from support.programs import BUILD, UV, wheelyard
from support.settings import loader_complaint, schema_complaints

ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    if not (PROGRAMS / "kube-apiserver").exists():
        pytest.skip("needs Kubernetes; install micromamba, and run scripts/setup --tests")
    with ControlPlane(tmp_path_factory.mktemp("kubernetes")) as plane:
        plane.start()
        yield plane


@pytest.fixture
def space(plane):
    return Namespace(plane)


@pytest.fixture
def kubeconfig(plane, space, tmp_path):
    """For a coordinator outside the cluster, with the chart's Role."""
    token = space.install({"coordinator": {"enabled": False}})
    return plane.kubeconfig(tmp_path / "kubeconfig", {"token": token}, namespace=space.name)


def pool_on(space, **changes):
    return {
        "name": "pods",
        "max_workers": 1,
        "poll": "1s",
        "resources": {"requests": {"cpu": 1, "memory": "1Gi"}},
        "node_selector": {"for": space.name},
        "tolerations": [{"key": "builds", "operator": "Exists"}],
        **changes,
    }


def farm_with(folder, *pools):
    usual = {"kind": "kubernetes", "image": IMAGE, "kubeconfig": "kubeconfig"}
    (folder / "farm.yaml").write_text(json.dumps({"pools": [usual | pool for pool in pools]}))
    options = ["--config", folder / "farm.yaml"]
    return serving(folder / "state", options=options, env=bare_environment(folder))


def peer_in(pod, farm, **options):
    pod.report_running()
    return Peer(farm.workers, pod.token, name=pod.worker, **options)


def hold(order):
    return None


def outcomes(farm):
    return [a["outcome"] for a in farm.run("logs")["attempts"] if a["stage"] == "build"]


def await_reason(farm, text):
    wait_for(lambda: text in (farm.cells()[0]["reason"] or ""), f"status to say {text}", 180)


def await_nothing_left(farm, space):
    def left():
        objects = [space.of_workers(resource) for resource in ("jobs", "secrets")]
        return [*objects, farm.run("token", "list")["tokens"], farm.run("workers")["workers"]]

    wait_for(lambda: not any(left()), "the Jobs, Secrets and tokens to go", 180)


@contextlib.contextmanager
def coordinator_of_chart(space, token, folder):
    """Runs the Deployment's command with its ConfigMap and its service account."""
    require_root("mounting a service account")
    (container,) = space.call("GET", "deployments/farm")["spec"]["template"]["spec"]["containers"]
    files = {"token": token, "namespace": space.name}
    files["ca.crt"] = (space.plane.folder / "ca.crt").read_text()
    (folder / "account").mkdir()
    for name, text in files.items():
        (folder / "account" / name).write_text(text)
    settings = space.call("GET", "configmaps/farm")["data"]["coordinator.yaml"]
    (folder / "coordinator.yaml").write_text(settings)

    env = bare_environment(folder)
    env |= {e["name"]: e["value"].replace("/data", str(folder)) for e in container["env"]}
    env |= {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "PATH": f"{BUILD}:{env['PATH']}"}
    env |= {"KUBERNETES_SERVICE_PORT": str(space.plane.port)}
    mount = f'mount -t tmpfs tmpfs /var/run && mkdir -p {ACCOUNT} && cp "$0"/* {ACCOUNT}'
    inside = ["unshare", "--mount", "sh", "-c", f'{mount} && exec "$@"', folder / "account"]
    command = [word.replace("/etc/wheelyard", str(folder)) for word in container["command"]]
    with started(*inside, *command, "--json", env=env, stdout=subprocess.PIPE) as process:
        yield Coordinator(process, folder / "state")


@contextlib.contextmanager
def real_worker_in(pod, volume):
    volume.mkdir(exist_ok=True)
    (mount,) = pod.container["volumeMounts"]
    env = {name: value.replace(mount["mountPath"], str(volume)) for name, value in pod.env.items()}
    env["PATH"] = os.pathsep.join([str(BUILD), os.path.dirname(UV), os.environ["PATH"]])
    with started(*pod.command, env=env, cwd=volume) as worker:
        pod.report_running()
        yield worker
        pod.report_exit(worker.wait(600))


def test_the_charts_farm_publishes_a_real_wheel_through_an_eviction(space, tmp_path, installed):
    pool = pool_on(space, idle_exit="5s", options=[str(word) for word in installed])
    local = {"http": "127.0.0.1:0", "workers": "127.0.0.1:0", "host": "127.0.0.1"}
    token = space.install({"image": IMAGE, "pools": [pool], "settings": local})
    gate = tmp_path / "gate"
    with coordinator_of_chart(space, token, tmp_path) as farm:
        farm.run("submit", write_matrix(tmp_path, build={"env": {"GATE": str(gate)}}))
        # A worker that is kept waiting exits, as it should, and the pool then starts another.
        while not (gate.exists() and farm.cells()[0]["state"] == "published"):
            pod = space.next_pod()
            assert pod.token not in json.dumps([space.list("jobs"), space.list("pods")])
            with real_worker_in(pod, tmp_path / "volume") as worker:
                if not gate.exists():
                    evict_at(gate, pod, worker)
            wait_for(lambda: has_moved_on(farm, space), "the cell to move on")
            assert farm.cells()[0]["state"] != "failed", farm.cells()

        assert outcomes(farm) == ["handed_over", "passed"]
        (cell,) = farm.cells()
        assert cell["wheel"].encode() in farm.request(f"/whl/{cell['channel']}/specimen/")[
            2
        ].replace(b"%2B", b"+")
        await_nothing_left(farm, space)
        wait_for(lambda: not space.of_workers("pods"), "the pods to go", 180)


def evict_at(gate, pod, worker):
    wait_for(lambda: processes_naming(gate) or worker.poll() is not None, "the build to start")
    if worker.poll() is None:
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name}}
        pod.namespace.call("POST", f"pods/{pod.name}/eviction", eviction)
        worker.terminate()
        assert worker.wait(120) == 0
        gate.touch()


def has_moved_on(farm, space):
    """Whether the cell has ended, or a new pod has come for it."""
    is_new = any("containerStatuses" not in pod["status"] for pod in space.of_workers("pods"))
    cell = farm.cells()[0]
    return cell["state"] in ("published", "failed") or (is_new and cell["state"] == "queued")


def preempt(space, pod):
    urgent = {"metadata": {"name": space.name}, "value": 1000}
    space.plane.call("POST", "apis/scheduling.k8s.io/v1/priorityclasses", urgent)
    container = {key: pod.container[key] for key in ("name", "image", "securityContext")}
    spec = {key: pod.spec[key] for key in ("nodeSelector", "tolerations", "securityContext")}
    spec["containers"] = [container | {"resources": {"requests": {"cpu": 4}}}]
    rival = {"metadata": {"name": "rival"}, "spec": spec | {"priorityClassName": space.name}}
    wait_for(lambda: space.plane.send("POST", space.path("pods"), rival)[0] == 201, "its class")
    wait_for(pod.is_being_deleted, "the scheduler to preempt the pod", 180)
    pod.report_exit(137)
    space.call("DELETE", "pods/rival?gracePeriodSeconds=0")


def lose_its_node(space, pod):
    pod.report("Running", {"Ready": False, "ContainersReady": True}, running={})
    wait_for(pod.is_being_deleted, "the pool to give the pod up", 180)
    pod.finish_deletion()


def run_short_of_disk(space, pod):
    pod.report("Failed", {"DisruptionTarget": True}, terminated={"exitCode": 137})


def delete_its_job(space, pod):
    space.call("DELETE", f"jobs/{pod.job}?propagationPolicy=Background")


def test_no_disruption_is_a_fault_but_a_crash_is(space, kubeconfig, tmp_path):
    disruptions = [preempt, lose_its_node, run_short_of_disk, delete_its_job]
    with farm_with(tmp_path, pool_on(space)) as farm:
        farm.run("submit", write_matrix(tmp_path))
        # As if a coordinator had been killed between making a Job and its Secret.
        stuck = space.next_pod()
        stuck.report("Pending", waiting={"message": f'secret "{stuck.job}" not found'})
        wait_for(stuck.is_being_deleted, "the Job with no Secret to go", 180)
        stuck.finish_deletion()
        for end in [*disruptions, lambda _, pod: pod.report_exit(137, reason="OOMKilled")]:
            pod = space.next_pod()
            with peer_in(pod, farm, decide=hold) as peer:
                wait_for(lambda: peer.orders, "the build")
            end(space, pod)
        await_reason(farm, "ran out of memory")
        with Peer(farm.workers, pod.token, name=pod.worker) as peer:
            assert "revoked" in peer.refusal
        with peer_in(space.next_pod(), farm):
            assert farm.run("status", "--wait")["cells"][0]["state"] == "published"
        assert outcomes(farm) == ["handed_over"] * len(disruptions) + ["lost", "passed"]


def test_status_says_why_a_job_does_not_start_and_the_role_has_nothing_to_spare(
    space, kubeconfig, tmp_path
):
    space.call("POST", "resourcequotas", {"metadata": {"name": "q"}, "spec": {"hard": {"pods": 0}}})
    wait_for(lambda: space.call("GET", "resourcequotas/q")["status"], "the quota")
    label = {"ready": space.name}
    with farm_with(tmp_path, pool_on(space, node_selector=label)) as farm:
        farm.run("submit", write_matrix(tmp_path))
        await_reason(farm, "exceeded quota: q")
        space.call("DELETE", "resourcequotas/q")
        await_reason(farm, "pool pods: a pod cannot be scheduled: 0/")
        space.plane.call("PATCH", f"api/v1/nodes/{space.name}", {"metadata": {"labels": label}})

        pod = space.next_pod()
        pod.report("Pending", waiting={"reason": "ErrImagePull", "message": "manifest unknown"})
        await_reason(farm, "the image cannot be pulled (ErrImagePull): manifest unknown")
        assert "manifest unknown" in farm.run_plain("status", status=None).stdout
        pod.report_exit(2, message="usage\nwheelyard-worker: Unknown option --fast\n")
        await_reason(farm, "it exited with status 2: wheelyard-worker: Unknown option --fast")
        farm.run("cancel", status=None)
        await_nothing_left(farm, space)

    requests = space.requests_of_the_farm()
    rules = space.call("GET", "roles/farm")["rules"]
    allowed = {(v, r) for rule in rules for v in rule["verbs"] for r in rule["resources"]}
    assert {(r["verb"], r["objectRef"]["resource"]) for r in requests} == allowed
    assert all(
        "fieldValidation=Strict" in r["requestURI"] for r in requests if r["verb"] == "create"
    )


def test_a_restarted_coordinator_adopts_its_jobs_and_leaves_none(space, kubeconfig, tmp_path):
    pythons = {"python": ["3.11", "3.12", "3.13", "3.14"]}
    matrix = write_matrix(tmp_path, axes=pythons, build={"no_cache": True})
    pool = pool_on(space, max_workers=3)
    with farm_with(tmp_path, pool) as farm:
        farm.run("submit", matrix)
        running = space.next_pod()
        with peer_in(running, farm, decide=hold):
            ended = space.next_pod()
            ended.report("Pending", waiting={"reason": "ContainerCreating"})
            pending = space.next_pod()
            pending.report("Pending", waiting={"reason": "ContainerCreating"})
            assert len(space.of_workers("jobs")) == 3
            farm.process.kill()
    ended.report_exit(0)

    def jobs():
        return {job["metadata"]["name"] for job in space.of_workers("jobs")}

    with farm_with(tmp_path, pool) as farm:
        wait_for(lambda: ended.job not in jobs(), "the finished Job to go", 180)
        assert jobs() >= {running.job, pending.job}
        with peer_in(pending, farm, decide=hold) as peer:
            wait_for(lambda: peer.orders, "the adopted worker to get a build")
        farm.run("cancel", status=None)
        wait_for(lambda: jobs() == {running.job, pending.job}, "the needless Job to go", 180)

    with farm_with(tmp_path, pool | {"name": "renamed"}) as farm:
        await_nothing_left(farm, space)


def test_a_long_build_gets_a_pod_that_helps(space, kubeconfig, tmp_path):
    options = {"decide": hold, "compile_cache": "on"}
    with farm_with(tmp_path, pool_on(space, max_workers=2)) as farm:
        farm.run("submit", write_matrix(tmp_path))
        with peer_in(space.next_pod(), farm, **options) as builder:
            attempt = wait_for(lambda: builder.orders, "the build")[0]["attempt"]
            claim = {"attempt": attempt, "request": 1, "sha256": "0" * 64, "text": "t", "size": 50}
            builder.loop.call_soon_threadsafe(builder.writer.write, frame(type="claim", **claim))
            with peer_in(space.next_pod(), farm, **options) as helper:
                assert wait_for(lambda: helper.orders, "the helper's job", 180)[0]["helps"]


def test_a_gpu_pool_with_a_client_certificate_gets_every_setting(
    plane, space, kubeconfig, tmp_path
):
    certificate, key = plane.certify(space.name, f"/CN={space.name}")
    user = {"client-certificate": os.path.relpath(certificate, tmp_path)}
    user["client-key-data"] = base64.b64encode(key.read_bytes()).decode()
    plane.kubeconfig(kubeconfig, user)
    subjects = [{"kind": "User", "name": space.name}]
    space.call("PATCH", "rolebindings/farm", {"subjects": subjects})
    space.await_role(space.name)
    runtime = {"metadata": {"name": "nvidia"}, "handler": "nvidia"}
    plane.call("POST", "apis/node.k8s.io/v1/runtimeclasses", runtime)
    low = {"metadata": {"name": "low"}, "value": -1}
    plane.call("POST", "apis/scheduling.k8s.io/v1/priorityclasses", low)
    claim = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    space.call("POST", "persistentvolumeclaims", {"metadata": {"name": "shared"}, "spec": claim})

    pool = pool_on(space, namespace=space.name, gpus=1, user=1234, env={"A": "$(HOME)"})
    pool |= {"cache_volume": {"claim": "shared"}, "image_pull_secrets": ["registry"]}
    pool |= {"runtime_class": "nvidia", "priority_class": "low"}
    pool["tolerations"] += [{"key": "spot", "value": "yes", "effect": "NoExecute", "seconds": 9}]
    with farm_with(tmp_path, pool) as farm, Peer(farm.workers, decide=hold) as builder:
        farm.run("submit", write_matrix(tmp_path, smoke={"gpu": "required", "script": __file__}))
        builder.release(wait_for(lambda: builder.orders, "the build")[0])
        await_reason(farm, "unbound immediate PersistentVolumeClaims")
        (pod,) = space.of_workers("pods")

    spec, (container,) = pod["spec"], pod["spec"]["containers"]
    assert "--smoke-only" in container["command"]
    assert container["resources"]["limits"] == {"cpu": "1", "memory": "1Gi", "nvidia.com/gpu": "1"}
    assert {"name": "A", "value": "$$(HOME)"} in container["env"]
    assert spec["volumes"] == [{"name": "cache", "persistentVolumeClaim": {"claimName": "shared"}}]
    assert spec["imagePullSecrets"] == [{"name": "registry"}]
    assert spec["tolerations"][1]["tolerationSeconds"] == 9
    assert (spec["runtimeClassName"], spec["priority"]) == ("nvidia", -1)
    assert spec["securityContext"]["runAsUser"] == 1234


def test_wrong_credentials_are_explained_and_mended_with_no_restart(plane, space, tmp_path):
    token, path = space.install({"coordinator": {"enabled": False}}), tmp_path / "kubeconfig"

    def give(user, text, namespace=space.name, edit=lambda document: document):
        draft = plane.kubeconfig(tmp_path / "draft", user, namespace=namespace)
        draft.write_text(edit(draft.read_text()))
        draft.replace(path)
        if text:
            await_reason(farm, text)

    with farm_with(tmp_path, pool_on(space)) as farm:
        farm.run("submit", write_matrix(tmp_path))
        await_reason(farm, str(path))
        give({"exec": {"command": "login"}}, "no login plugin is run")
        give({"token": "wrong"}, "the token or the certificate is wrong")
        give({"token": token}, 'cannot list resource "jobs"', namespace="default")
        give({"token": token}, "certificate", edit=lambda text: text.replace("authority-data", "x"))
        (tmp_path / "token").write_text(f"\ufeff{token}\r\n")
        give({"tokenFile": "token"}, None)
        space.next_pod()
        wait_for(lambda: not farm.run("workers")["pools"][0]["trouble"], "the trouble to end")


def test_a_silent_api_server_holds_nothing_up(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        cluster = {"server": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        document = {
            "contexts": [{"name": "proxy", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": {"token": "never-in-the-clear"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(document))
        silent.settimeout(120)
        with farm_with(tmp_path, {"name": "pods", "max_workers": 1, "context": "proxy"}) as farm:
            link, _ = silent.accept()
            assert b"never-in-the-clear" not in link.recv(1 << 16)
            with Peer(farm.workers):
                assert farm.run("submit", write_matrix(tmp_path), "--wait")["finished"]
        link.close()
        assert farm.process.returncode == 0


def test_the_chart_is_strictly_valid_with_every_value(plane, space, tmp_path):
    assert "--set image=NAME" in plane.helm("template", CHART, status=1).stderr
    extras = {"storageClass": "fast", "envFromSecrets": ["s3"], "nodeSelector": {"a": "b"}}
    extras["tolerations"] = [{"operator": "Exists"}]
    for values in [{}, {"imagePullSecrets": ["registry"], "coordinator": extras}]:
        argv = ["template", "farm", CHART, "--namespace", space.name, "--values", "-"]
        text = plane.helm(*argv, input=json.dumps({"image": IMAGE, **values})).stdout
        objects = {each["kind"]: each for each in yaml.safe_load_all(text)}
        pod = objects["Deployment"]["spec"]["template"]
        pod = {"metadata": {"name": "p"}, "spec": pod["spec"] | {"serviceAccountName": "default"}}
        for kind, each in [*objects.items(), ("Pod", pod)]:
            space.call("POST", f"{kind.lower()}s?dryRun=All&fieldValidation=Strict", each)

        settings = objects["ConfigMap"]["data"]["coordinator.yaml"]
        (tmp_path / "settings.yaml").write_text(settings)
        assert loader_complaint("coordinator", tmp_path / "settings.yaml") is None
        assert schema_complaints("coordinator", settings) == []
        assert yaml.safe_load(settings)["host"] == f"farm.{space.name}.svc"
    version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
    assert version in wheelyard("--version").stdout.split()


@pytest.mark.parametrize(
    ("pool", "complaint"),
    [
        ({"kind": "slurm"}, '"image" is for a pool with "kind: kubernetes"'),
        ({"sbatch": ["--mem=1G"]}, '"sbatch" is for a pool with "kind: slurm"'),
        ({"image": None}, 'the key "image" is missing'),
        ({"name": "Big_Pool"}, "up to 40 lower-case letters"),
        ({"namespace": "a/b"}, "is not a Kubernetes name"),
        ({"resources": {"limits": {"memory": "8GB"}}}, '"8GB" is not a quantity'),
        ({"cache_volume": {"claim": "a", "host_path": "/b"}}, "either claim or host_path"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_place(tmp_path, pool, complaint):
    pool = {"name": "pods", "kind": "kubernetes", "max_workers": 1, "image": IMAGE} | pool
    path = tmp_path / "farm.yaml"
    path.write_text(json.dumps({"pools": [{key: value for key, value in pool.items() if value}]}))
    said = loader_complaint("coordinator", path)
    assert "farm.yaml:1:" in said
    assert complaint in said


def test_a_worker_sizes_itself_by_its_pods_limits(tmp_path):
    require_root("mounting a control group's files")
    limits = "echo 50000 100000 >cpu.max && echo 1073741824 >memory.max"
    script = f'mount -t tmpfs tmpfs /sys/fs/cgroup && (cd /sys/fs/cgroup && {limits}) && exec "$@"'
    worker = ["unshare", "--mount", "sh", "-c", script, "-", BUILD / "wheelyard-worker"]
    with serving(tmp_path / "state") as farm, started(*worker, farm.workers):
        (joined,) = wait_for(lambda: farm.run("workers")["workers"], "the worker")
    assert (joined["offer"]["cores"], joined["offer"]["memory"]) == (1, 1 << 30)
