admin_sources += files('main.c')
client_sources += files('client_main.c')
