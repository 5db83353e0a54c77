server_sources += files(run_command('sh', '-c', 'ls *.c', check: true).stdout().split())
embedded_files += files(run_command('sh', '-c', 'ls *.sql', check: true).stdout().split())
