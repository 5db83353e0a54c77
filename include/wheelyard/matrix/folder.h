/* A folder of recipes. See docs/operators/sync.md. */
#pragma once

#include "wheelyard/util/base/error.h"

#define WY_MAX_RECIPES 2000

/*
 * The recipes' paths inside the folder, sorted: each NAME.yaml that gives a name or a source, and
 * each such NAME/matrix.yaml or NAME/recipe.yaml. A NAME that starts with "_" or "." is left out.
 * A file that is not valid YAML counts, so that its mistake is reported. It is an error if none
 * does.
 */
GPtrArray *wy_recipe_folder_list(const char *folder, GError **error);

/* False for a file that only holds defaults. */
bool wy_file_may_be_recipe(const char *path);

/* Whether a command that also takes a project's folder should take this one for recipes. */
bool wy_folder_has_recipes(const char *folder);
