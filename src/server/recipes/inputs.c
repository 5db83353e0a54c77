#include "private.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

static const WyField wy_inputs_fields[] = {
    WY_FIELD(WyInputs, build), WY_FIELD(WyInputs, result), WY_FIELD(WyInputs, all), {0}};
WY_DEFINE_RECORD(WyInputs, wy_inputs);

static json_t *hash_of(const char *path, GHashTable *files)
{
    return wy_json_string(path ? g_hash_table_lookup(files, path) : NULL);
}

static json_t *hashes_of(const GPtrArray *paths, GHashTable *files)
{
    json_t *hashes = json_array();
    WY_EACH (const char, path, paths)
        json_array_append_new(hashes, hash_of(path, files));
    return hashes;
}

WyInputs *wy_inputs_of(const WyRecipe *recipe, GHashTable *files)
{
    g_autoptr(json_t) json = wy_record_to_json(&wy_recipe_type, recipe);
    json_t *build = json_object_get(json, "build"), *smoke = json_object_get(json, "smoke");
    json_object_del(json, "patches");
    json_object_del(build, "no_cache"); /* the farm sets it too, while a project's cache is off */
    json_object_set_new(build, "patches", hashes_of(recipe->patches, files));
    json_object_set_new(build, "before", hash_of(recipe->build.before, files));
    json_object_set_new(smoke, "script", hash_of(recipe->smoke.script, files));

    WyInputs *inputs = wy_inputs_new();
    inputs->all = wy_json_text(json);
    wy_recipe_drop_limits(build, "build");
    wy_recipe_drop_limits(smoke, "smoke");
    inputs->result = wy_json_text(json);
    inputs->build = wy_json_text(build);
    return inputs;
}

/* A requirement counts by the version that it gave, which the snapshot notes as a file's name. */
static json_t *sdist_of(const WyRelease *release)
{
    const WySourceSpec *source = &release->source;
    if (!source->sdist || wy_source_sdist_is_file(source))
        return hash_of(source->sdist, release->files);
    g_autoptr(WyRequirement) requirement =
        strstr(source->sdist, "://") ? NULL : wy_requirement_parse(source->sdist);
    g_autofree char *pinned = requirement ? wy_sdist_version(source->sdist) : NULL;
    if (requirement && !pinned && release->revision)
        pinned = wy_sdist_version(release->revision);
    WyVersion version;
    if (!pinned || !wy_version_parse(pinned, &version))
        return wy_json_string(source->sdist);
    while (version.parts > 1 && version.release[version.parts - 1] == 0)
        version.parts--;
    g_autofree char *plain = wy_version_format(&version);
    return json_pack("[ss]", requirement->name, plain);
}

/* The ref counts beside its commit, since a tag gives the wheel its version. */
static json_t *source_of(const WyRelease *release, bool by_commit)
{
    const WySourceSpec *source = &release->source;
    const char *git = by_commit && source->git ? release->revision : source->git;
    return json_pack("[ooooooo]", wy_json_string(git), wy_json_string(source->ref),
                     wy_json_strings(source->submodules), hash_of(source->path, release->files),
                     sdist_of(release), wy_json_string(source->subdir),
                     hashes_of(source->patches, release->files));
}

bool wy_inputs_same_source(const WyRelease *a, const WyRelease *b)
{
    bool by_commit = a->revision && b->revision;
    g_autoptr(json_t) x = source_of(a, by_commit), y = source_of(b, by_commit);
    return json_equal(x, y);
}

char *wy_inputs_source_key(const WyRelease *release)
{
    g_autoptr(json_t) source = source_of(release, release->revision);
    g_autofree char *text = wy_json_text(source);
    return wy_hash_bytes(text, strlen(text));
}
