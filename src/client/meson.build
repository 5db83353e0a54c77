# The client alone: the commands that read files or ask a coordinator, with no store behind them.
client_sources = files('program.c')
foreach name : ['change', 'check', 'cli', 'client', 'commands', 'doctor/doctor', 'grid', 'init',
                'inspect', 'install', 'logs', 'main', 'plan', 'progress', 'release', 'stack',
                'status', 'submit', 'targets', 'torch', 'torch_add', 'torch_diff', 'which']
  client_sources += files('../cli' / name + '.c')
endforeach

# What they share with the server: the shapes of its replies, and the packing of a source.
client_sources += files(
  '../http/status.c',
  '../index/answer.c',
  '../source/folder.c',
  '../source/registry.c',
  '../store/attempt_report.c',
  '../store/reports.c',
  '../store/target_report.c',
)
