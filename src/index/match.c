/* A hit: the wheel's URL, and the ways to install it that leave torch as it is. */
#include "candidate.h"

#include "wheelyard/base/version.h"
#include "wheelyard/stack/releases.h"

static char *url_of(const WyWheel *wheel, const WyStore *store, const char *base_url)
{
    g_autofree char *file = g_uri_escape_string(wheel->filename, NULL, false);
    if (wheel->origin && !(wheel->published_at && g_str_has_prefix(wheel->origin, "file:")))
        return g_strconcat(wheel->origin, "#sha256=", wheel->sha256, NULL);
    if (base_url)
        return g_strdup_printf("%s/whl/%s/%s/%s#sha256=%s", base_url, wheel->channel,
                               wheel->project, file, wheel->sha256);

    g_autofree char *path = wy_store_wheel_path(store, wheel);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *escaped = g_uri_escape_string(folder, "/", false);
    return g_strdup_printf("file://%s/%s#sha256=%s", escaped, file, wheel->sha256);
}

static char *install_line(const char *installer, const WyMatch *match, const char *platform,
                          bool choose_backend)
{
    g_autofree char *words = wy_text_shell_line(match->requirements);
    if (wy_equal(platform, "windows"))
        g_strdelimit(words, "'", '"'); /* cmd.exe takes single quotes for text */
    bool backend = choose_backend && match->torch_backend;
    return g_strconcat(installer, " ", words, backend ? " --torch-backend " : NULL,
                       match->torch_backend, NULL);
}

static char *pyproject_block(const WyMatch *match, const char *project)
{
    /* A JSON string is also a TOML string. */
    g_autoptr(GString) block = g_string_new("[project]\ndependencies = [\n");
    WY_EACH (const char, requirement, match->requirements) {
        g_autoptr(json_t) string = wy_json_string(requirement_index ? requirement : project);
        g_autofree char *quoted = wy_json_text(string);
        g_string_append_printf(block, "    %s,\n", quoted);
    }
    g_autofree char *path = g_str_has_prefix(match->url, "file:")
                                ? wy_substitute("^file://|#.*", match->url, "")
                                : NULL;
    g_autofree char *plain = path ? g_uri_unescape_string(path, NULL) : NULL;
    g_autoptr(json_t) place = wy_json_string(plain ? plain : match->url);
    g_autofree char *quoted = wy_json_text(place);
    g_string_append_printf(block, "]\n\n[tool.uv.sources]\n%s = { %s = %s }\n", project,
                           plain ? "path" : "url", quoted);
    if (match->torch_backend)
        g_string_append_printf(
            block,
            "# PyPI's torch is another build. Add a [[tool.uv.index]] named \"pytorch\" with\n"
            "# explicit = true and the URL of PyTorch's %s index.\n"
            "torch = { index = \"pytorch\" }\n",
            match->torch_backend);
    return g_strdup(block->str);
}

WyMatch *wy_candidate_match(const WyCandidate *candidate, const WyQuestion *question,
                            const char *base_url)
{
    const WyWheel *wheel = candidate->wheel;
    const WyVerdict *verdict = candidate->verdict;
    const WyStack *stack = question->stack;
    WyMatch *match = wy_match_new();
    match->wheel = g_strdup(wheel->filename);
    match->url = url_of(wheel, question->store, base_url);
    match->sha256 = g_strdup(wheel->sha256);
    match->verdict = verdict->verdict;
    match->evidence = wy_record_copy(&wy_evidence_type, wheel->evidence);
    wy_strings_extend(match->reasons, verdict->reasons);
    wy_strings_extend(match->notes, verdict->notes);
    wy_strings_extend(match->unchecked, verdict->unchecked);
    wy_strings_extend(match->imports,
                      wheel->evidence ? wheel->evidence->imported : candidate->manifest->top_level);

    /* By URL, since pip prefers PyPI's newer release to an extra index; and with torch named, so
     * that no dependency can bring another. */
    const char *torch = stack->torch ? stack->torch : wheel->target ? wheel->target->torch : NULL;
    const char *cuda = stack->cuda ? stack->cuda : wheel->target ? wheel->target->cuda : NULL;
    wy_strings_addf(match->requirements, "%s @ %s", wheel->project, match->url);
    if (torch)
        wy_strings_addf(match->requirements, "torch==%s", torch);

    const char *platform = stack->os       ? wy_stack_platform(stack)
                           : wheel->target ? wheel->target->os
                                           : "linux";
    if (torch && cuda && !stack->foreign && !wy_equal(cuda, wy_releases_pypi_cuda(torch, platform)))
        match->torch_backend = wy_cuda_variant(cuda);
    if (match->torch_backend && !stack->torch)
        wy_strings_addf(
            match->notes,
            "PyPI's torch %s is another build; with pip, first install it from PyTorch's %s index",
            torch, match->torch_backend);
    match->install = install_line("pip install", match, platform, false);
    match->install_uv = install_line("uv pip install", match, platform, !stack->profile);
    match->pyproject = pyproject_block(match, wheel->project);
    return match;
}
