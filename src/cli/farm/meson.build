admin_sources += files('demand.c')
admin_sources += files('project.c')
