#include "stated/import/csv_header.h"

#include "common/take.h"
#include "common/text.h"
#include "stated/import/formats.h"

enum {
    MAX_TITLE_ROWS = 50,
    MAX_KEY = 64
};

/* Titles are compared in lower case, with only their letters and digits. Of several columns that could be the
 * name, the first in this table is, and the others are aliases. */
static const struct meaning {
    const char *key, *titles;
    enum csv_role role;
    unsigned given;
    enum quantity quantity;
} meanings[] = {
    { "name", "name nodename", CSV_NAME, 0, QUANTITY_NONE },
    { "name", "node nodes nodelist nodeset", CSV_NAME, 0, QUANTITY_NONE },
    { "name", "hostname hostnames host hosts", CSV_NAME, 0, QUANTITY_NONE },
    { "name", "fqdn", CSV_NAME, 0, QUANTITY_NONE },
    { "aliases", "alias aliases othernames", CSV_ALIASES, NODE_COLUMN_ALIASES, QUANTITY_NONE },
    { "cname", "cname xname", CSV_CNAME, NODE_COLUMN_CNAME, QUANTITY_NONE },
    { "nid", "nid", CSV_NID, NODE_COLUMN_NID, QUANTITY_NUMBER },
    { "cabinet", "cabinet rack", CSV_CABINET, NODE_COLUMN_CABINET, QUANTITY_NONE },
    { "chassis", "chassis cage enclosure", CSV_CHASSIS, NODE_COLUMN_CHASSIS, QUANTITY_NONE },
    { "slot", "slot blade", CSV_SLOT, NODE_COLUMN_SLOT, QUANTITY_NONE },
    { "type", "type nodetype", CSV_TYPE, NODE_COLUMN_TYPE, QUANTITY_NONE },
    { "state", "state nodestate", CSV_STATE, 0, QUANTITY_NONE },
    { "reason", "reason", CSV_REASON, 0, QUANTITY_NONE },
    { "cpu_type", "cputype cpumodel cpu processortype processormodel processor", CSV_ATTRIBUTE, 0,
      QUANTITY_NONE },
    { "cpu_mhz",
      "cpuspeed cpuclock cpufreq cpufrequency processorspeed processorclock processorfrequency cpu processor",
      CSV_ATTRIBUTE, 0, QUANTITY_SPEED },
    { "memory_mb", "memory mem ram memorysize memsize ramsize realmemory", CSV_ATTRIBUTE, 0, QUANTITY_SIZE },
    { "memory_mhz", "memoryspeed memspeed ramspeed memoryclock memoryfrequency memory mem ram", CSV_ATTRIBUTE,
      0, QUANTITY_SPEED },
};

/* Lower case, with joint in the place of each run of spaces and punctuation. Cut at MAX_KEY bytes. */
static struct span simplify(struct span title, const char *joint, char out[MAX_KEY])
{
    size_t len = 0;
    bool in_gap = false;

    title = text_cut(title, MAX_KEY);
    for (size_t i = 0; i < title.len; i++) {
        bool kept = ascii_is_alnum(title.data[i]) || (unsigned char)title.data[i] >= 0x80;
        if (kept && in_gap && len && *joint)
            out[len++] = *joint;
        if (kept)
            out[len++] = ascii_lower(title.data[i]);
        in_gap = !kept;
    }
    return span_make(out, len);
}

/* A unit may follow a title, as in "Memory (GB)". */
static const struct meaning *meaning_of(struct span title, double *unit)
{
    char text[MAX_KEY];
    struct span simple = simplify(title, "", text);

    for (const struct meaning *meaning = meanings; meaning < meanings + ARRAY_SIZE(meanings); meaning++) {
        for (struct span rest = span_of(meaning->titles); rest.len; take_spaces(&rest)) {
            struct span known = take_until(&rest, ' ');
            if (simple.len < known.len || !span_equal(span_make(simple.data, known.len), known))
                continue;
            *unit = quantity_unit(meaning->quantity, span_after(simple, known.len));
            if (simple.len == known.len || *unit != 0)
                return meaning;
        }
    }
    *unit = 0;
    return NULL;
}

/* Returns the row's count of cells if none is the title of a name column. */
static size_t find_name_column(const struct csv_cells *cells)
{
    const struct meaning *best = NULL;
    size_t found = cells->count;
    double unit;

    for (size_t i = 0; i < cells->count; i++) {
        const struct meaning *meaning = meaning_of(csv_cell(cells, i), &unit);
        if (meaning && meaning->role == CSV_NAME && (!best || meaning < best)) {
            best = meaning;
            found = i;
        }
    }
    return found;
}

/* No row has more filled cells than the header, and a title has fewer. So the header is the first of the
 * fullest rows, under the separator that gives the most cells. */
struct candidate {
    struct csv_cursor before;
    size_t filled;
};

struct search {
    struct candidate with_name, any;
};

static void consider(struct candidate *best, struct csv_cursor before, const struct csv_cells *cells)
{
    if (cells->filled > best->filled)
        *best = (struct candidate){ before, cells->filled };
}

static void search_rows(struct search *search, struct csv_cursor cursor, struct csv_cells *cells)
{
    for (size_t seen = 0; seen < MAX_TITLE_ROWS && cursor.rest.len;) {
        struct csv_cursor before = cursor;
        int status = csv_take_row(&cursor, cells, NULL);
        seen += status < 0 || cells->filled;
        if (status < 0)
            continue;
        consider(&search->any, before, cells);
        if (find_name_column(cells) < cells->count)
            consider(&search->with_name, before, cells);
    }
}

/* Excel's "sep=;", which it does not show as a row. */
static bool take_separator_line(struct span *rest, char *separator)
{
    struct span after = *rest, line;

    if (!take_line(&after, &line))
        return false;
    take_char(&line, '"');
    if (!(take_text(&line, "sep=") || take_text(&line, "SEP=")) || !line.len ||
        (unsigned char)line.data[0] >= 0x80)
        return false;
    *separator = line.data[0];
    *rest = after;
    return true;
}

static int find_header(struct span text, struct csv_cursor *cursor, struct csv_cells *cells,
                       struct cms_error *err)
{
    char separators[] = ",;\t|";
    struct search search = { .any.before = { text, ',', 0 } };

    if (take_separator_line(&text, &separators[0]))
        separators[1] = '\0';
    for (const char *separator = separators; *separator; separator++)
        search_rows(&search, (struct csv_cursor){ text, *separator, 0 }, cells);
    *cursor = search.with_name.filled ? search.with_name.before : search.any.before;
    if (csv_take_row(cursor, cells, err) < 0)
        return -1;
    if (!search.with_name.filled)
        return row_fail(cursor->row, err,
                        "there is no name column; a CSV file needs a header with name, node or hostname");
    return 0;
}

static int read_column(struct csv_header *header, size_t index, size_t row, struct cms_error *err)
{
    struct csv_column *column = &header->columns[index];
    struct span title = csv_cell(&header->titles, index);
    const struct meaning *meaning = meaning_of(title, &column->unit);
    char text[MAX_KEY];

    column->role = meaning ? meaning->role : CSV_ATTRIBUTE;
    column->quantity = meaning ? meaning->quantity : QUANTITY_NONE;
    header->given |= meaning ? meaning->given : 0;
    if (column->role == CSV_NAME && index != header->name_column) {
        column->role = CSV_ALIASES;
        header->given |= NODE_COLUMN_ALIASES;
    }
    if (column->role == CSV_ALIASES)
        return 0;

    struct span key = meaning ? span_of(meaning->key) : simplify(title, "_", text);
    if (!key.len)
        key = span_of("number"); /* the title is # */
    if (string_table_find(&header->keys, key) >= 0)
        return row_fail(row, err, "column %zu, '%.*s', is the second that gives %.*s; rename or remove one",
                        index + 1, SHOWN(title), SHOWN(key));
    column->key = header->keys.count;
    return string_table_add(&header->keys, key) < 0 ? row_fail(row, err, "out of memory") : 0;
}

int csv_header_read(struct csv_header *header, struct span text, struct csv_cursor *cursor,
                    struct cms_error *err)
{
    if (find_header(text, cursor, &header->titles, err) < 0)
        return -1;
    header->name_column = find_name_column(&header->titles);
    if (!(header->columns = calloc(header->titles.count, sizeof(*header->columns))))
        return row_fail(cursor->row, err, "out of memory");
    for (size_t i = 0; i < header->titles.count; i++) {
        if (!csv_cell(&header->titles, i).len)
            continue;
        if (read_column(header, i, cursor->row, err) < 0)
            return -1;
        header->count = i + 1;
    }
    /* Without a state, a reason may be for anything. */
    for (size_t i = 0; i < header->count && string_table_find(&header->keys, span_of("state")) < 0; i++)
        if (header->columns[i].role == CSV_REASON)
            header->columns[i].role = CSV_ATTRIBUTE;
    return 0;
}

void csv_header_release(struct csv_header *header)
{
    csv_cells_release(&header->titles);
    free(header->columns);
    string_table_release(&header->keys);
}
