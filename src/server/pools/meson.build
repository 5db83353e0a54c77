server_sources += files(
  'config.c',
  'kubernetes/client.c',
  'kubernetes/cluster.c',
  'kubernetes/job_status.c',
  'kubernetes/kubeconfig.c',
  'kubernetes/manifests.c',
  'pools.c',
  'slurm.c',
)
embedded_files += files('pools.sql')
