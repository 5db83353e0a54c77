/* Builds the tree from libyaml's events, which lets every limit apply as the text is read. */
#include "wheelyard/util/formats/yaml.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"

#include <yaml.h>

#define NO_BREAK_SPACE "\u00a0"
#define NO_BREAK_SPACE_HINT                                                                        \
    "the file has no-break spaces, as text from a page may; type plain spaces instead"

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    char *file;
    const char *text;
    size_t size;
    GHashTable *anchors;
} Parser;

static void node_clear(void *pointer)
{
    WyYaml *node = pointer;
    g_ref_string_release(node->file);
    g_free(node->text);
    g_clear_pointer(&node->keys, g_ptr_array_unref);
    g_clear_pointer(&node->items, g_ptr_array_unref);
}

void wy_yaml_unref(void *node)
{
    g_rc_box_release_full(node, node_clear);
}

WyYaml *wy_yaml_new_at(const WyYaml *place, WyYamlKind kind)
{
    WyYaml *node = g_rc_box_new0(WyYaml);
    *node =
        (WyYaml){kind, g_ref_string_acquire(place->file), place->line, place->column, .weight = 1};
    if (kind == WY_YAML_LIST || kind == WY_YAML_MAP)
        node->items = g_ptr_array_new_with_free_func(wy_yaml_unref);
    if (kind == WY_YAML_MAP)
        node->keys = g_ptr_array_new_with_free_func(wy_yaml_unref);
    return node;
}

static WyYaml *node_new(const Parser *p, WyYamlKind kind, yaml_mark_t mark)
{
    const WyYaml place = {kind, p->file, (int)mark.line + 1, (int)mark.column + 1};
    return wy_yaml_new_at(&place, kind);
}

WyYaml *wy_yaml_copy(const WyYaml *node)
{
    WyYaml *copy = wy_yaml_new_at(node, node->kind);
    copy->text = g_strdup(node->text);
    for (guint i = 0; node->items && i < node->items->len; i++) {
        g_ptr_array_add(copy->items, g_rc_box_acquire(node->items->pdata[i]));
        if (node->keys)
            g_ptr_array_add(copy->keys, g_rc_box_acquire(node->keys->pdata[i]));
    }
    return copy;
}

json_t *wy_yaml_to_json(const WyYaml *node)
{
    if (!node->items)
        return node->kind == WY_YAML_NULL ? json_null() : wy_json_string(node->text);
    json_t *json = node->keys ? json_object() : json_array();
    WY_EACH (const WyYaml, item, node->items) {
        const WyYaml *key = node->keys ? node->keys->pdata[item_index] : NULL;
        if (key)
            json_object_set_new(json, key->text, wy_yaml_to_json(item));
        else
            json_array_append_new(json, wy_yaml_to_json(item));
    }
    return json;
}

guint wy_yaml_count(const WyYaml *list)
{
    if (!list || list->kind == WY_YAML_NULL)
        return 0;
    return list->kind == WY_YAML_LIST ? list->items->len : 1;
}

const WyYaml *wy_yaml_item(const WyYaml *list, guint index)
{
    return list->kind == WY_YAML_LIST ? list->items->pdata[index] : list;
}

void wy_yaml_error(const WyYaml *node, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *line = wy_text_one_line(message);
    wy_error_set(error, WY_ERROR_INPUT, "%s:%d:%d: %s", node->file, node->line, node->column, line);
}

static const char *syntax_hint(const Parser *p, size_t line_index)
{
    g_autofree char *text = g_strndup(p->text, p->size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const char *line = line_index < g_strv_length(lines) ? lines[line_index] : "";
    if (p->parser.error == YAML_READER_ERROR)
        return "save the file as UTF-8 text";
    if (g_str_has_prefix(line, "```"))
        return "remove the lines of ``` that came with it from a page";
    if (strstr(text, NO_BREAK_SPACE))
        return NO_BREAK_SPACE_HINT;
    if (wy_matches("^[ -]*\t", line))
        return "indent with spaces, not tabs";
    if (wy_matches("\"[^\"]*\\\\", line))
        return "put a path with backslashes in single quotes, or write it with /";
    if (wy_matches("[:,[-] *[>!*@%`]\\S", line))
        return "put quotes around a value that starts with a sign, as in \">=2.6\"";
    return "check the indentation, brackets and quotes here and just above";
}

static bool next_event(Parser *p, GError **error)
{
    yaml_event_delete(&p->event);
    if (yaml_parser_parse(&p->parser, &p->event))
        return true;

    yaml_mark_t mark = p->parser.problem_mark;
    if (p->parser.error == YAML_READER_ERROR)
        for (size_t i = 0; i < MIN(p->parser.problem_offset, p->size); i++)
            mark.line += p->text[i] == '\n';
    g_autoptr(WyYaml) place = node_new(p, WY_YAML_NULL, mark);
    return wy_yaml_fail(place, error, "%s; %s", p->parser.problem, syntax_hint(p, mark.line));
}

static WyYaml *parse_node(Parser *p, int depth, GError **error);

static bool weigh(WyYaml *parent, const WyYaml *child, GError **error)
{
    parent->weight += child->weight;
    parent->height = MAX(parent->height, child->height + 1);
    if (parent->weight > WY_MAX_YAML_WEIGHT)
        return wy_yaml_fail(parent, error, "aliases expand to more than %d MiB; use fewer of them",
                            (int)(WY_MAX_YAML_WEIGHT / WY_MIB));
    return true;
}

static bool parse_list(Parser *p, WyYaml *list, int depth, GError **error)
{
    while (next_event(p, error)) {
        if (p->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        WyYaml *item = parse_node(p, depth + 1, error);
        if (!item)
            return false;
        g_ptr_array_add(list->items, item);
        if (!weigh(list, item, error))
            return false;
    }
    return false;
}

static void map_add(WyYaml *map, GHashTable *seen, WyYaml *key, WyYaml *value)
{
    g_hash_table_insert(seen, key->text, key);
    g_ptr_array_add(map->keys, g_rc_box_acquire(key));
    g_ptr_array_add(map->items, g_rc_box_acquire(value));
}

/* The map's own keys win over merged ones, and an earlier source wins over a later one. */
static bool merge(WyYaml *map, GHashTable *seen, const WyYaml *sources, GError **error)
{
    for (guint i = 0; i < wy_yaml_count(sources); i++) {
        const WyYaml *source = wy_yaml_item(sources, i);
        if (source->kind != WY_YAML_MAP)
            return wy_yaml_fail(source, error, "\"<<\" merges maps; give it an alias of a map");
        WY_EACH (WyYaml, key, source->keys)
            if (!g_hash_table_contains(seen, key->text))
                map_add(map, seen, key, source->items->pdata[key_index]);
    }
    return true;
}

static bool parse_map(Parser *p, WyYaml *map, int depth, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(WyYaml) sources = NULL;
    while (next_event(p, error)) {
        if (p->event.type == YAML_MAPPING_END_EVENT)
            return !sources || merge(map, seen, sources, error);

        g_autoptr(WyYaml) key = parse_node(p, depth + 1, error);
        if (!key || !next_event(p, error))
            return false;
        if (!key->text)
            return wy_yaml_fail(key, error, "a key must be plain text; put quotes around it");
        if (g_str_has_prefix(key->text, NO_BREAK_SPACE))
            return wy_yaml_fail(key, error, NO_BREAK_SPACE_HINT);
        g_autoptr(WyYaml) value = parse_node(p, depth + 1, error);
        if (!value || !weigh(map, key, error) || !weigh(map, value, error))
            return false;

        bool is_merge = g_str_equal(key->text, "<<");
        const WyYaml *first = g_hash_table_lookup(seen, key->text);
        if (is_merge && sources)
            return wy_yaml_fail(key, error, "duplicate key \"<<\"; write <<: [*first, *second]");
        if (first)
            return wy_yaml_fail(key, error, "duplicate key \"%s\", first on line %d; remove one",
                                key->text, first->line);
        if (is_merge)
            sources = g_steal_pointer(&value);
        else
            map_add(map, seen, key, value);
    }
    return false;
}

static bool parse_scalar(const Parser *p, WyYaml *node, GError **error)
{
    const char *text = (const char *)p->event.data.scalar.value;
    const char *tag = (const char *)p->event.data.scalar.tag;
    if (tag && *tag == '!')
        return wy_yaml_fail(node, error, "put quotes around a value that starts with \"!\"");
    if (strlen(text) != p->event.data.scalar.length)
        return wy_yaml_fail(node, error, "a value holds a NUL character; remove it");

    if (p->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
        (!*text || g_str_equal(text, "~") || g_ascii_strcasecmp(text, "null") == 0)) {
        node->kind = WY_YAML_NULL;
        text = "";
    }
    node->text = g_strdup(text);
    node->weight += (int64_t)strlen(text);
    return true;
}

static bool check_depth(const WyYaml *place, int depth, GError **error)
{
    return depth <= WY_MAX_YAML_DEPTH ||
           wy_yaml_fail(place, error, "nested more than %d deep; flatten it", WY_MAX_YAML_DEPTH);
}

/* An anchor counts only once its node is complete, so no alias can make a cycle. */
static WyYaml *parse_alias(const Parser *p, int depth, GError **error)
{
    const char *name = (const char *)p->event.data.alias.anchor;
    g_autoptr(WyYaml) place = node_new(p, WY_YAML_NULL, p->event.start_mark);
    WyYaml *node = g_hash_table_lookup(p->anchors, name);
    if (!node)
        return wy_yaml_fail_null(place, error, "*%s has no finished &%s above it; define it first",
                                 name, name);
    return check_depth(place, depth + node->height, error) ? g_rc_box_acquire(node) : NULL;
}

static WyYaml *parse_node(Parser *p, int depth, GError **error)
{
    const yaml_event_t *event = &p->event;
    if (event->type == YAML_ALIAS_EVENT)
        return parse_alias(p, depth, error);

    bool is_list = event->type == YAML_SEQUENCE_START_EVENT;
    bool is_map = event->type == YAML_MAPPING_START_EVENT;
    g_autofree char *anchor = g_strdup((const char *)(is_list  ? event->data.sequence_start.anchor
                                                      : is_map ? event->data.mapping_start.anchor
                                                               : event->data.scalar.anchor));
    WyYamlKind kind = is_list ? WY_YAML_LIST : is_map ? WY_YAML_MAP : WY_YAML_TEXT;
    g_autoptr(WyYaml) node = node_new(p, kind, event->start_mark);
    bool parsed = check_depth(node, depth, error) && (is_list  ? parse_list(p, node, depth, error)
                                                      : is_map ? parse_map(p, node, depth, error)
                                                               : parse_scalar(p, node, error));
    if (!parsed)
        return NULL;
    if (anchor)
        g_hash_table_replace(p->anchors, g_steal_pointer(&anchor), g_rc_box_acquire(node));
    return g_steal_pointer(&node);
}

static WyYaml *parse_stream(Parser *p, GError **error)
{
    g_autoptr(WyYaml) root = node_new(p, WY_YAML_NULL, (yaml_mark_t){0});
    while (next_event(p, error)) {
        yaml_event_type_t type = p->event.type;
        if (type == YAML_STREAM_END_EVENT)
            return g_steal_pointer(&root);
        if (type == YAML_STREAM_START_EVENT || type == YAML_DOCUMENT_START_EVENT ||
            type == YAML_DOCUMENT_END_EVENT)
            continue;

        g_autoptr(WyYaml) document = parse_node(p, 1, error);
        if (!document)
            return NULL;
        if (document->kind == WY_YAML_NULL)
            continue;
        if (root->kind != WY_YAML_NULL)
            return wy_yaml_fail_null(document, error, "a second document; keep one to a file");
        wy_yaml_unref(root);
        root = g_steal_pointer(&document);
    }
    return NULL;
}

WyYaml *wy_yaml_parse(const char *file, const char *text, size_t size, GError **error)
{
    if (size > WY_MAX_YAML_BYTES)
        return wy_fail_null(error, WY_ERROR_INPUT, "%s is larger than the limit of %d MiB", file,
                            (int)(WY_MAX_YAML_BYTES / WY_MIB));

    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, wy_yaml_unref);
    g_autoptr(GRefString) name = g_ref_string_new(file);
    Parser p = {.file = name, .text = text, .size = size, .anchors = anchors};
    yaml_parser_initialize(&p.parser);
    yaml_parser_set_input_string(&p.parser, (const unsigned char *)text, size);
    WyYaml *root = parse_stream(&p, error);
    yaml_event_delete(&p.event);
    yaml_parser_delete(&p.parser);
    return root;
}

WyYaml *wy_yaml_load(const char *path, GError **error)
{
    g_autoptr(GString) text = wy_file_read(path, WY_MAX_YAML_BYTES, error);
    return text ? wy_yaml_parse(path, text->str, text->len, error) : NULL;
}
