#include "logmgr/parse/sacct_columns.h"

#include "common/substring.h"
#include "common/take.h"
#include "server/memory.h"

#include <errno.h>

#define IN_DOUBT SIZE_MAX

static const struct {
    const char *name;
    enum sacct_role role;
} known_columns[] = {
    { "JobID", SACCT_JOB },
    { "JobIDRaw", SACCT_RAW_JOB },
    { "JobName", SACCT_NAME },
    { "Cluster", SACCT_CLUSTER },
    { "User", SACCT_USER },
    { "UID", SACCT_UID },
    { "Account", SACCT_ACCOUNT },
    { "Partition", SACCT_PARTITION },
    { "Reservation", SACCT_RESERVATION },
    { "State", SACCT_STATE },
    { "ExitCode", SACCT_EXIT },
    { "Submit", SACCT_SUBMIT },
    { "Start", SACCT_START },
    { "End", SACCT_END },
    { "Elapsed", SACCT_ELAPSED },
    { "NodeList", SACCT_NODES },
    { "AdminComment", SACCT_OTHER_TEXT },
    { "Comment", SACCT_OTHER_TEXT },
    { "Constraints", SACCT_OTHER_TEXT },
    { "Container", SACCT_OTHER_TEXT },
    { "Extra", SACCT_OTHER_TEXT },
    { "Licenses", SACCT_OTHER_TEXT },
    { "StdErr", SACCT_OTHER_TEXT },
    { "StdIn", SACCT_OTHER_TEXT },
    { "StdOut", SACCT_OTHER_TEXT },
    { "SubmitLine", SACCT_OTHER_TEXT },
    { "SystemComment", SACCT_OTHER_TEXT },
    { "WCKey", SACCT_OTHER_TEXT },
    { "WorkDir", SACCT_OTHER_TEXT },
};

static bool has_role(const struct sacct_columns *columns, enum sacct_role role)
{
    return memchr(columns->roles, role, columns->count);
}

static enum sacct_role find_role(struct span name)
{
    for (size_t i = 0; i < ARRAY_SIZE(known_columns); i++)
        if (span_equal_any_case(span_of(known_columns[i].name), name))
            return known_columns[i].role;
    return SACCT_OTHER;
}

static bool is_name_char(char c)
{
    return ascii_is_alnum(c) || c == '_';
}

/* Returns what is wrong with the names, or NULL. */
static const char *read_names(struct sacct_columns *columns, struct span list, char separator)
{
    do {
        take_spaces(&list);
        bool is_blank = separator == '|' && (!list.len || list.data[0] == '|'); /* -p's last bar, moved */
        if (!is_blank && !ascii_is_letter(take_peek(list)))
            return "each needs a name, with commas between them";
        if (columns->count == SACCT_COLUMNS_MAX)
            return "there are too many";
        columns->roles[columns->count++] = (uint8_t)find_role(take_while(&list, is_name_char));
        if (take_char(&list, '%')) /* a width */
            take_until(&list, separator);
        take_spaces(&list);
    } while (take_char(&list, separator));
    if (list.len)
        return "each needs a name, with commas between them";
    if (!has_role(columns, SACCT_JOB) && !has_role(columns, SACCT_RAW_JOB))
        return "JobID or JobIDRaw must be among them";
    return NULL;
}

int sacct_columns_set(struct sacct_columns *columns, const char *list, struct cms_error *err)
{
    *columns = (struct sacct_columns){ 0 };
    const char *fault = read_names(columns, span_of(list), ',');
    return fault ? cms_error_set(err, EINVAL, "bad columns '%.60s': %s", list, fault) : 0;
}

static bool ends_in_bar(struct span line)
{
    return line.len && line.data[line.len - 1] == '|';
}

bool sacct_columns_read_header(struct sacct_columns *columns, struct span line)
{
    struct sacct_columns header = { .from_header = true,
                                    .ending = ends_in_bar(line) ? SACCT_ENDING_BAR : SACCT_ENDING_PLAIN };

    line.len -= ends_in_bar(line);
    if (read_names(&header, line, '|') || header.count < 2)
        return false;
    *columns = header;
    return true;
}

/* A row's cells. Each delimiter in a text shifts the columns after it by one. */
struct row {
    const struct sacct_columns *columns;
    struct span *cells;
    size_t surplus;
};

static bool is_text(uint8_t role)
{
    return role == SACCT_NAME || role == SACCT_OTHER_TEXT;
}

/* True of every value that sacct may print there. */
static bool is_plausible(uint8_t role, struct span cell)
{
    char first = take_peek(cell);

    switch (role) {
    case SACCT_JOB:
    case SACCT_RAW_JOB:
        return ascii_is_digit(first);
    case SACCT_STATE:
        return ascii_is_upper(first) && cell.len > 1 && ascii_is_upper(cell.data[1]);
    case SACCT_EXIT:
        return !cell.len || (ascii_is_digit(first) && substring_count_byte(cell, ':') == 1);
    case SACCT_SUBMIT:
    case SACCT_START:
    case SACCT_END:
        return !cell.len || span_is(cell, "Unknown") || span_is(cell, "None") ||
               cell.len >= strlen("12:00:00");
    default:
        return true;
    }
}

/* The shift of the columns from first to end, which lie between two texts. The true one is always plausible,
 * so where only one is, no text can have forged it. */
static size_t find_shift(const struct row *row, size_t first, size_t end)
{
    size_t found = IN_DOUBT;

    if (first == 0 || !row->surplus)
        return 0;
    if (end == row->columns->count)
        return row->surplus;
    for (size_t shift = 0; shift <= row->surplus; shift++) {
        size_t column = first;
        while (column < end && is_plausible(row->columns->roles[column], row->cells[column + shift]))
            column++;
        if (column == end && found != IN_DOUBT)
            return IN_DOUBT;
        if (column == end)
            found = shift;
    }
    return found;
}

static struct span join_cells(struct span first, struct span last)
{
    return span_make(first.data, (size_t)(last.data - first.data) + last.len);
}

static bool assign_cells(const struct row *row, struct span values[SACCT_ROLES])
{
    const uint8_t *roles = row->columns->roles;
    size_t count = row->columns->count, shift_before = IN_DOUBT;

    for (size_t first = 0, end = 0; first <= count; first = ++end) {
        while (end < count && !is_text(roles[end]))
            end++;
        if (first == 0 && end == count && row->surplus)
            return false;
        size_t shift = find_shift(row, first, end);
        for (size_t column = first; shift != IN_DOUBT && column < end; column++)
            values[roles[column]] = row->cells[column + shift];
        if (shift != IN_DOUBT && shift_before <= shift)
            values[roles[first - 1]] =
                join_cells(row->cells[first - 1 + shift_before], row->cells[first - 1 + shift]);
        shift_before = shift;
    }
    return true;
}

/* Without a header, the rows have to show whether a last bar is -p's. */
static void learn_ending(struct sacct_columns *columns, struct span line, size_t cells)
{
    if (columns->from_header || cells < columns->count)
        return;
    if (!ends_in_bar(line) || cells == columns->count)
        columns->ending = SACCT_ENDING_PLAIN;
    else if (columns->ending == SACCT_ENDING_UNKNOWN)
        columns->ending = SACCT_ENDING_BAR;
}

bool sacct_columns_split(struct sacct_columns *columns, struct span line, struct span values[SACCT_ROLES])
{
    size_t cells = substring_count_byte(line, '|') + 1;

    if (!columns->count)
        return false;
    learn_ending(columns, line, cells);
    cells -= columns->ending == SACCT_ENDING_BAR && ends_in_bar(line);
    if (cells < columns->count)
        return false;

    struct row row = { columns, memory_alloc(cells, sizeof(*row.cells)), cells - columns->count };
    for (size_t i = 0; i < cells; i++, take_char(&line, '|'))
        row.cells[i] = take_until(&line, '|');
    memset(values, 0, SACCT_ROLES * sizeof(*values));
    bool fits = assign_cells(&row, values);
    free(row.cells);
    for (size_t role = 0; role < SACCT_ROLES; role++)
        values[role] = span_trim(values[role]);
    return fits;
}

void sacct_columns_save(const struct sacct_columns *columns, struct buffer *out)
{
    if (columns->ending == SACCT_ENDING_UNKNOWN)
        return;
    buffer_add_number(out, columns->ending);
    for (size_t i = 0; columns->from_header && i < columns->count; i++)
        buffer_add_char(out, (char)('a' + columns->roles[i]));
}

bool sacct_columns_restore(struct sacct_columns *columns, struct span saved)
{
    struct sacct_columns restored = *columns;
    int ending;

    if (!take_number(&saved, 1, 1, &ending) || ending == SACCT_ENDING_UNKNOWN || ending > SACCT_ENDING_BAR ||
        saved.len > SACCT_COLUMNS_MAX)
        return false;
    restored.ending = ending;
    restored.from_header = saved.len;
    restored.count = saved.len ? saved.len : columns->count;
    for (size_t i = 0; i < saved.len; i++)
        if ((restored.roles[i] = (uint8_t)(saved.data[i] - 'a')) >= SACCT_ROLES)
            return false;
    *columns = restored;
    return true;
}

bool sacct_columns_lack_times(const struct sacct_columns *columns)
{
    return has_role(columns, SACCT_STATE) && !has_role(columns, SACCT_SUBMIT) &&
           !has_role(columns, SACCT_START) && !has_role(columns, SACCT_END);
}
