#include "wheelyard/compat/binary/export_table.h"

#include "cursor.h"

struct WyExportTable {
    char *path;
    FILE *file;
    WySource *source;
    bool opened, is_hashed;
    WyElfHash hash;
    WyBinary *whole; /* once it has been needed */
};

WyExportTable *wy_export_table_new(const char *file)
{
    WyExportTable *table = g_new0(WyExportTable, 1);
    table->path = g_strdup(file);
    return table;
}

void wy_export_table_free(void *pointer)
{
    WyExportTable *table = pointer;
    g_clear_pointer(&table->whole, wy_binary_free);
    g_clear_pointer(&table->source, wy_source_free);
    g_clear_pointer(&table->file, fclose);
    g_free(table->path);
    g_free(table);
}

static const WyBinary *whole(WyExportTable *table)
{
    if (!table->whole)
        table->whole = wy_binary_load_parts(table->path, table->path, WY_BINARY_SYMBOLS, NULL);
    if (!table->whole)
        table->whole = wy_binary_new();
    return table->whole;
}

static void open_hash(WyExportTable *table)
{
    table->opened = true;
    if (!(table->file = wy_file_open(table->path, "rb", NULL)))
        return;
    table->source = wy_source_new(table->file);
    table->is_hashed = wy_elf_find_hash(wy_cursor_whole(table->source), &table->hash);
    if (table->is_hashed)
        return;
    /* Windows cannot replace a file that is open. */
    g_clear_pointer(&table->source, wy_source_free);
    g_clear_pointer(&table->file, fclose);
}

bool wy_export_table_has(WyExportTable *table, const char *symbol)
{
    if (!table->opened)
        open_hash(table);
    if (table->is_hashed)
        return wy_elf_hash_has(&table->hash, symbol);
    return *symbol != '#' && wy_binary_exports(whole(table), symbol);
}

const GPtrArray *wy_export_table_list(WyExportTable *table)
{
    return whole(table)->exports;
}
