server_sources += files(
  'access.c',
  'connections.c',
  'exchange.c',
  'hosts.c',
  'page_cache.c',
  'queues.c',
  'reply.c',
  'server.c',
)
