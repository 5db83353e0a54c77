admin_sources += files('demand.c')
