/* What users copy: lines for pip and uv that sh, cmd.exe and PowerShell read alike, and TOML. */
#include "wheelyard/compat/resolver/which.h"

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
