server_sources += files(
)
