# A coordinator's settings. Put them in the state folder under this name, or give `serve --config`.
# Every key is optional; see docs/operators/farm.md.
http: 127.0.0.1:8470 # pages, channels and the API
https: 127.0.0.1:8472 # the same under the farm's own certificate, for maintainers
workers: 127.0.0.1:8471 # 0.0.0.0:8471 takes workers from other machines
host: farm.example.org # what `token create` and pools tell them to dial
# allowed_hosts: [wheels.example.org] # names that a proxy in front of it passes on
private: false # true: nobody reads or joins without a token

site: # see docs/operators/pages.md
  title: Example Lab wheels
  # logo: logo.svg
  contact: wheels@example.org
  private_operations: false # true: only the wheels and the users' pages are public

# recipes: # synced on a schedule; see docs/operators/sync.md
#   git: https://example.org/lab/recipes.git
#   every: 1h

gc: # applied every hour
  keep: 30d
  max_size: 500G

# alerts: # see docs/operators/monitoring.md
#   webhooks:
#     - {name: team, url: "env:SLACK_WEBHOOK", format: slack}

pools: # workers on Slurm or Kubernetes
  - name: cpu
    max_workers: 20
    sbatch: [--partition=batch, --cpus-per-task=32, --mem=128G, --time=24:00:00]
    setup: [module load gcc/13]
    options: [--config, /shared/wheelyard/worker.yaml]
    idle_exit: 2m
  - name: gpu
    max_workers: 1
    sbatch: [--partition=gpu, --gres=gpu:1, --time=1:00:00]
    options: [--smoke-only]
  - name: pods
    kind: kubernetes
    max_workers: 20
    image: registry.example.org/wheelyard:0.1.0
    resources: {requests: {cpu: 16, memory: 64Gi}}

# targets: # see docs/operators/publishing.md
#   - {name: site, folder: /srv/wheels, url: "https://wheels.example.org"}
