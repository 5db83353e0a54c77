# GLib asks for gettext even when its translations are off.
project('no-translations', 'c')
intl_dep = declare_dependency(include_directories: '.')
