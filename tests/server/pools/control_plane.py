"""A real Kubernetes control plane on loopback, and the part of a kubelet that tests must play."""

import base64
import contextlib
import http.client
import json
import os
import socket
import ssl
import subprocess
import uuid

from support.farm import wait_for
from support.programs import CACHE, ROOT, run

PROGRAMS = CACHE / "kubernetes/bin"
CHART = ROOT / "packaging/kubernetes/chart"
IMAGE = "registry.example.org/wheelyard:test"
GROUPS = {"jobs": "apis/batch/v1", "deployments": "apis/apps/v1"}
GROUPS |= dict.fromkeys(["roles", "rolebindings"], "apis/rbac.authorization.k8s.io/v1")
CONTROLLERS = "job,garbagecollector,serviceaccount,resourcequota"
AUDIT = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseComplete"],
    "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}],
}


def bare_environment(home):
    """It has nothing that would lead to a cluster that this machine belongs to."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), "WHEELYARD_SOURCES": "off"}


class ControlPlane(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.token = folder, uuid.uuid4().hex

    def start(self):
        self.certify("ca", "/CN=test")
        self.certify("server", "/CN=server", "-addext", "subjectAltName=IP:127.0.0.1")
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        (self.folder / "audit.json").write_text(json.dumps(AUDIT))
        self.tls = ssl.create_default_context(cafile=self.folder / "ca.crt")
        self.tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        urls = ["listen-client-urls", "advertise-client-urls"]
        peers = "--listen-peer-urls=unix://peers:0"
        self.spawn("etcd", "--data-dir=etcd", peers, *(f"--{u}=unix://clients:0" for u in urls))
        # The API server cannot choose its own port, and another process may take a free one first.
        assert any(self.start_api_server() for _ in range(5)), self.log("kube-apiserver")

        self.admin = self.kubeconfig(self.folder / "admin.yaml", {"token": self.token})
        shared = [f"--kubeconfig={self.admin}", "--leader-elect=false", "--secure-port=0"]
        self.spawn("kube-controller-manager", f"--controllers={CONTROLLERS}", *shared)
        self.spawn("kube-scheduler", *shared)

    def certify(self, name, subject, *options):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        issuer = [] if name == "ca" else ["-CA", "ca.crt", "-CAkey", "ca.key"]
        files = ["-keyout", f"{name}.key", "-out", f"{name}.crt", "-subj", subject]
        run("openssl", "req", "-x509", *key, *issuer, *files, *options, cwd=self.folder)
        return self.folder / f"{name}.crt", self.folder / f"{name}.key"

    def spawn(self, name, *options):
        env = bare_environment(self.folder)
        with open(self.folder / f"{name}.log", "w") as log:
            process = subprocess.Popen(
                [PROGRAMS / name, *options], cwd=self.folder, env=env, stdout=log, stderr=log
            )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()[-2000:]

    def start_api_server(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        server = self.spawn(
            "kube-apiserver",
            *("--bind-address=127.0.0.1", f"--secure-port={self.port}"),
            *("--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"),
            *("--etcd-servers=unix://clients:0", "--service-cluster-ip-range=192.0.2.0/24"),
            *("--tls-cert-file=server.crt", "--tls-private-key-file=server.key"),
            *("--client-ca-file=ca.crt", "--token-auth-file=tokens.csv"),
            *("--authorization-mode=RBAC", "--service-account-issuer=test"),
            "--service-account-key-file=server.crt",
            "--service-account-signing-key-file=server.key",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            "--disable-admission-plugins=TaintNodesByCondition",
            *("--audit-policy-file=audit.json", "--audit-log-path=audit.log"),
        )

        def is_ready():
            with contextlib.suppress(OSError, http.client.HTTPException):
                return self.send("GET", "readyz")[0] == 200

        wait_for(lambda: server.poll() is not None or is_ready(), "the API server")
        return server.poll() is None

    def kubeconfig(self, path, user, **context):
        authority = base64.b64encode((self.folder / "ca.crt").read_bytes()).decode()
        cluster = {"server": f"https://127.0.0.1:{self.port}"}
        cluster["certificate-authority-data"] = authority
        document = {
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "c", "user": "u", **context}}],
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": user}],
        }
        path.write_text(json.dumps(document))
        return path

    def send(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        link = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls, timeout=120)
        with contextlib.closing(link):
            link.request(method, f"/{path}", body and json.dumps(body), headers)
            reply = link.getresponse()
            return reply.status, reply.read()

    def call(self, method, path, body=None):
        status, text = self.send(method, path, body)
        assert status < 300, text
        return json.loads(text)

    def helm(self, *argv, **options):
        env = bare_environment(self.folder)
        return run(PROGRAMS / "helm", "--kubeconfig", self.admin, *argv, env=env, **options)


class Namespace:
    """It enforces the restricted Pod Security Standard, and has a node of its own."""

    def __init__(self, plane):
        self.plane, self.name = plane, f"test-{uuid.uuid4().hex[:8]}"
        policy = {"pod-security.kubernetes.io/enforce": "restricted"}
        plane.call("POST", "api/v1/namespaces", {"metadata": {"name": self.name, "labels": policy}})
        room = {"cpu": "4", "memory": "8Gi", "pods": "10", "nvidia.com/gpu": "1"}
        node = {
            "metadata": {"name": self.name, "labels": {"for": self.name}},
            "spec": {"taints": [{"key": "builds", "effect": "NoSchedule"}]},
            "status": {"capacity": room},
        }
        plane.call("POST", "api/v1/nodes", node)
        wait_for(lambda: self.list("serviceaccounts"), "the default service account")

    def path(self, rest):
        group = GROUPS.get(rest.partition("/")[0].partition("?")[0], "api/v1")
        return f"{group}/namespaces/{self.name}/{rest}"

    def call(self, method, rest, body=None):
        return self.plane.call(method, self.path(rest), body)

    def list(self, resource):
        return self.call("GET", resource)["items"]

    def of_workers(self, resource):
        return self.list(f"{resource}?labelSelector=app.kubernetes.io/managed-by%3Dwheelyard")

    def install(self, values):
        """Installs the chart as `farm`, and gives a token of its service account."""
        argv = ["install", "farm", CHART, "--namespace", self.name, "--values", "-"]
        self.plane.helm(*argv, input=json.dumps(values))
        user = f"system:serviceaccount:{self.name}:farm"
        self.await_role(user)
        return self.call("POST", "serviceaccounts/farm/token", {"spec": {}})["status"]["token"]

    def await_role(self, user):
        wish = {"namespace": self.name, "verb": "list", "resource": "pods"}
        review = {"spec": {"user": user, "resourceAttributes": wish}}
        path = "apis/authorization.k8s.io/v1/subjectaccessreviews"
        wait_for(lambda: self.plane.call("POST", path, review)["status"]["allowed"], "the Role")

    def requests_of_the_farm(self):
        lines = (self.plane.folder / "audit.log").read_text().split("\n")[:-1]
        user = f"system:serviceaccount:{self.name}:farm"
        return [event for event in map(json.loads, lines) if event["user"]["username"] == user]

    def next_pod(self):
        """Waits for a worker's pod that has a node and a Secret, and has not been started."""

        def find():
            secrets = {s["metadata"]["name"]: s for s in self.of_workers("secrets")}
            for pod in self.of_workers("pods"):
                secret = secrets.get(pod["metadata"]["labels"]["job-name"])
                is_new = "containerStatuses" not in pod["status"]
                is_wanted = "deletionTimestamp" not in pod["metadata"]
                if secret and is_new and is_wanted and "nodeName" in pod["spec"]:
                    return Pod(self, pod, secret)

        return wait_for(find, "a pod", 180)


class Pod:
    def __init__(self, namespace, pod, secret):
        self.namespace, self.spec, self.name = namespace, pod["spec"], pod["metadata"]["name"]
        self.job = pod["metadata"]["labels"]["job-name"]
        self.worker = pod["metadata"]["labels"]["wheelyard/worker"]
        (self.container,) = self.spec["containers"]
        self.command = [word.replace("$$", "$") for word in self.container["command"]]
        self.env = {entry["name"]: value_of(entry, secret) for entry in self.container["env"]}
        self.token = self.env["WHEELYARD_WORKER_TOKEN"]

    def report(self, phase, conditions=None, **state):
        """As its kubelet would. The pod may have been deleted already."""
        container = {"name": "worker", "state": state, "image": IMAGE, "imageID": ""}
        status = {"phase": phase, "containerStatuses": [container]}
        if conditions:
            status["conditions"] = [{"type": k, "status": str(v)} for k, v in conditions.items()]
        path = self.namespace.path(f"pods/{self.name}/status")
        code, text = self.namespace.plane.send("PATCH", path, {"status": status})
        assert code in (200, 404), text

    def report_running(self):
        self.report("Running", {"Ready": True, "ContainersReady": True}, running={})

    def report_exit(self, status, **details):
        self.report("Failed" if status else "Succeeded", terminated={"exitCode": status, **details})
        self.finish_deletion()

    def is_being_deleted(self):
        code, text = self.namespace.plane.send("GET", self.namespace.path(f"pods/{self.name}"))
        return code == 404 or "deletionTimestamp" in json.loads(text)["metadata"]

    def finish_deletion(self):
        if self.is_being_deleted():
            path = self.namespace.path(f"pods/{self.name}?gracePeriodSeconds=0")
            self.namespace.plane.send("DELETE", path)


def value_of(variable, secret):
    if "value" in variable:
        return variable["value"].replace("$$", "$")
    source = variable["valueFrom"]["secretKeyRef"]
    assert source["name"] == secret["metadata"]["name"]
    return base64.b64decode(secret["data"][source["key"]]).decode()
