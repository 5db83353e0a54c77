/* Installed distributions, as their .dist-info folders describe them. */
#pragma once

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/text.h"

/* The project that an entry of site-packages describes, such as a .dist-info folder; or NULL. */
char *wy_installed_project(const char *entry);

/* The absolute paths of the files and folders that such an entry stands for, itself among them. */
GPtrArray *wy_installed_paths(const char *site, const char *entry);

/* Where the project was installed from the file, records that it came from the URL (PEP 610). */
void wy_installed_set_origin(const GPtrArray *sites, const char *project, const char *url,
                             const char *sha256);
