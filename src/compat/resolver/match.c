/* A match: the URLs of its wheels, the torch that goes with them, and the lines that users copy. */
#include "preference.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/net/http.h"

#include <string.h>

char *wy_wheel_origin(const WyWheel *wheel, bool maintainer)
{
    if (!wheel->origin)
        return NULL;
    return maintainer ? wy_url_without_user(wheel->origin) : wy_url_public(wheel->origin);
}

/* An origin that is a local file, or that has a query, is of no use to most people. */
static bool comes_from_channel(const WyWheel *wheel)
{
    return !wheel->origin || (wheel->published_at &&
                              (!wy_url_is_remote(wheel->origin) || strchr(wheel->origin, '?')));
}

static WyDownload *download_of(const WyWheel *wheel, const WyQuestion *question)
{
    WyDownload *download = wy_download_new();
    *download = (WyDownload){.project = g_strdup(wheel->project),
                             .wheel = g_strdup(wheel->filename),
                             .sha256 = g_strdup(wheel->sha256)};
    /* A batch file takes the start of %2B for its second argument. */
    const char *unescaped = wy_equal(question->stack->os, "windows") ? "+" : NULL;
    g_autofree char *file = g_uri_escape_string(wheel->filename, unescaped, false);
    g_autofree char *url = NULL;
    if (!comes_from_channel(wheel)) {
        url = wy_wheel_origin(wheel, question->query.maintainer);
    } else if (question->query.base_url) {
        wy_setf(&download->path, "/whl/%s/%s/%s", wheel->channel, wheel->project, file);
        url = g_strconcat(question->query.base_url, download->path, NULL);
    } else {
        g_autofree char *path = question->catalog->path(question->catalog, wheel);
        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *escaped = g_uri_escape_string(folder, "/", false);
        url = g_strconcat("file://", escaped, "/", file, NULL);
    }
    g_autofree char *safe = wy_url_for_shells(url);
    download->url = g_strconcat(safe, "#sha256=", wheel->sha256, NULL);
    return download;
}

/* It is required by its URL, since pip would prefer a newer version on PyPI to an extra index. */
static void add_wheel(WyMatch *match, const WyWheel *wheel, const WyQuestion *question)
{
    WyDownload *download = download_of(wheel, question);
    g_ptr_array_add(match->wheels, download);
    wy_strings_addf(match->requirements, "%s @ %s", download->project, download->url);
    if (!comes_from_channel(wheel) && strchr(wheel->origin, '?') && !question->query.maintainer)
        wy_strings_add(match->notes,
                       "its URL has a query that only maintainers are given, and may not work "
                       "without it; `wheelyard import --test` would put the wheel in a channel");
}

/* torch is pinned, so that no dependency can bring another version. */
static void add_torch(WyMatch *match, const WyBuildConfig *built_for, const WyStack *stack)
{
    const char *torch = stack->torch ? stack->torch : built_for ? built_for->torch : NULL;
    const char *cuda = stack->cuda ? stack->cuda : built_for ? built_for->cuda : NULL;
    const char *platform = stack->os   ? wy_stack_platform(stack)
                           : built_for ? built_for->os
                                       : "linux";
    if (!torch)
        return;
    wy_strings_addf(match->requirements, "torch==%s", torch);

    /* A nightly build is on none of torch's stable indexes. */
    g_autofree char *python = stack->python ? wy_python_minor(stack->python) : NULL;
    const WyBuildConfig config = {
        .torch = (char *)torch, .cuda = (char *)cuda, .python = python, .os = (char *)platform};
    if (!cuda || !wy_stack_is_official(stack) || wy_torch_is_on_pypi(&config))
        return;
    match->torch_backend = wy_cuda_tag(cuda);
    match->torch_index = wy_torch_index_url(cuda);
}

WyMatch *wy_candidate_match(const WyCandidate *candidate, const WyQuestion *question)
{
    const WyWheel *wheel = candidate->wheel;
    const WyEvidence *evidence = wheel->evidence;
    const WyVerdict *verdict = candidate->verdict;
    WyMatch *match = wy_match_new();
    match->verdict = verdict->verdict;
    match->evidence = wy_record_copy(&wy_evidence_type, evidence);
    match->other_torch = candidate->flaws & WY_FLAW_OTHER_TORCH;
    match->cpu_only = candidate->flaws & WY_FLAW_CPU_ONLY;
    match->gpu_untested = evidence && verdict->verdict == WY_TESTED && !evidence->gpu &&
                          wy_build_config_has_cuda(&evidence->target);
    wy_strings_extend(match->reasons, verdict->reasons);
    wy_strings_extend(match->notes, verdict->notes);
    wy_strings_extend(match->unchecked, verdict->unchecked);
    wy_strings_extend(match->imports,
                      evidence ? evidence->imported : candidate->summary->top_level);

    add_wheel(match, wheel, question);
    WY_EACH (const WyCandidate, dependency, candidate->dependencies)
        add_wheel(match, dependency->wheel, question);
    add_torch(match, wheel->target, question->stack);
    wy_match_write_lines(match, question->stack->profile, NULL);

    const WyDownload *own = match->wheels->pdata[0];
    match->wheel = g_strdup(own->wheel);
    match->url = g_strdup(own->url);
    match->sha256 = g_strdup(own->sha256);
    if (wheel->build > 0)
        wy_strings_addf(match->notes,
                        "pip keeps an earlier build of this version, so if one is installed, run "
                        "`pip uninstall %s` first",
                        wheel->project);
    return match;
}

/* Lines for pip and uv that sh, cmd.exe and PowerShell read alike, and TOML. */

static bool is_escape(const char *text)
{
    return text[0] == '%' && g_ascii_isxdigit(text[1]) && g_ascii_isxdigit(text[2]);
}

/*
 * cmd.exe expands %NAME%, and nothing quotes that in the other shells too. No variable starts with
 * a digit, so only an escape such as %DA can start a name, and escaping what follows it cuts that
 * name to two characters. Of those, only CD is a variable.
 */
static bool may_extend_a_variable(const GString *written, char next)
{
    const char *last = written->str + written->len - MIN(written->len, 3);
    return is_escape(last) && g_ascii_isalpha(last[1]) &&
           (g_ascii_isalnum(next) || next == '_' || next == ':');
}

/* forShells() in picker.js does the same. */
char *wy_url_for_shells(const char *url)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    for (const char *c = url; *c; c++) {
        bool plain = g_ascii_isalnum(*c) || strchr("-._~:/?#[]@&()*+,;=", *c) || is_escape(c);
        if (plain && !may_extend_a_variable(safe, *c))
            g_string_append_c(safe, *c);
        else
            g_string_append_printf(safe, "%%%02X", (unsigned char)*c);
    }
    return wy_substitute("(?i)%(?=CD%)", safe->str, "%25");
}

/* A JSON string is also a TOML string. */
static void add_toml(GString *block, const char *before, const char *text, const char *after)
{
    g_autoptr(json_t) string = wy_json_string(text);
    g_autofree char *quoted = wy_json_text(string);
    g_string_append_printf(block, "%s%s%s", before, quoted, after);
}

/* uv refuses a fragment here. It keeps the hash in its lock file. */
static void add_source(GString *block, const WyDownload *download)
{
    g_autofree char *url = g_strndup(download->url, strcspn(download->url, "#"));
    g_autofree char *path = g_filename_from_uri(url, NULL, NULL);
    g_string_append(block, download->project);
    add_toml(block, path ? " = { path = " : " = { url = ", path ? path : url, " }\n");
}

static char *pyproject_block(const WyMatch *match)
{
    GString *block = g_string_new("[project]\ndependencies = [\n");
    WY_EACH (const char, requirement, match->requirements) {
        g_autofree char *without_url = wy_substitute(" @ .*", requirement, "");
        add_toml(block, "    ", without_url, ",\n");
    }
    g_string_append(block, "]\n\n[tool.uv.sources]\n");
    WY_EACH (const WyDownload, download, match->wheels)
        add_source(block, download);
    if (match->torch_index) {
        g_autofree char *name = g_strconcat("pytorch-", match->torch_backend, NULL);
        add_toml(block, "torch = { index = ", name, " }\n\n");
        add_toml(block, "[[tool.uv.index]]\nname = ", name, "\n");
        add_toml(block, "url = ", match->torch_index, "\nexplicit = true\n");
    }
    return g_string_free(block, false);
}

/* Windows takes forward slashes too, and no shell there takes them for escapes. */
char *wy_interpreter_word(const char *interpreter)
{
    g_autofree char *path = wy_replace(interpreter, G_DIR_SEPARATOR_S, "/");
    return wy_text_shell_word(path);
}

static char *install_line(WyInstaller installer, const WyMatch *match, const char *index,
                          const char *interpreter)
{
    g_autoptr(GPtrArray) words = wy_strings_new();
    wy_strings_extend(words, match->requirements);
    wy_installer_add_index(installer, words, index);
    g_autofree char *arguments = wy_text_shell_line(words);
    g_autofree char *python = interpreter ? wy_interpreter_word(interpreter) : NULL;
    if (installer == WY_INSTALLER_UV)
        return python ? g_strdup_printf("uv pip install --python %s %s", python, arguments)
                      : g_strconcat("uv pip install ", arguments, NULL);
    return python ? g_strdup_printf("%s -m pip install %s", python, arguments)
                  : g_strconcat("pip install ", arguments, NULL);
}

void wy_match_write_lines(WyMatch *match, bool torch_is_installed, const char *interpreter)
{
    const char *index = torch_is_installed ? NULL : match->torch_index;
    wy_take(&match->install, install_line(WY_INSTALLER_PIP, match, index, interpreter));
    wy_take(&match->install_uv, install_line(WY_INSTALLER_UV, match, index, interpreter));
    wy_take(&match->pyproject, pyproject_block(match));
}
