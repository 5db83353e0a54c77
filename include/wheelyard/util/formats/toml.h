/* TOML, read into JSON values. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_BEGIN_DECLS

/* Floats, dates and times are null. An error names `name`, the line and the column. */
json_t *wy_toml_parse(const char *name, const char *text, GError **error);

G_END_DECLS
