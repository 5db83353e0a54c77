#include "install_lines.h"

#include <string.h>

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
        const WyDownload *download = wy_list_at(match->wheels, requirement_index);
        add_toml(block, "    ", download ? download->project : requirement, ",\n");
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

static char *install_line(WyInstaller installer, const WyMatch *match, const char *index)
{
    g_autoptr(GPtrArray) words = installer == WY_INSTALLER_UV
                                     ? wy_strings_of("uv", "pip", "install")
                                     : wy_strings_of("pip", "install");
    wy_strings_extend(words, match->requirements);
    wy_installer_add_index(installer, words, index);
    return wy_text_shell_line(words);
}

void wy_match_write_lines(WyMatch *match, bool torch_is_installed)
{
    const char *index = torch_is_installed ? NULL : match->torch_index;
    match->install = install_line(WY_INSTALLER_PIP, match, index);
    match->install_uv = install_line(WY_INSTALLER_UV, match, index);
    match->pyproject = pyproject_block(match);
}
