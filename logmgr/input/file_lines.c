#include "logmgr/input/file_lines.h"

enum {
    BATCH_BYTES = 1 << 20
};

struct reading {
    struct input *input;
    struct file_series *series;
    struct record blank;
    struct file_cursor cursor;
    bool finished;
};

/* Consoles end lines with CR LF, CR CR LF or LF CR. A BOM comes again where files were joined. */
static struct span trim_line(struct span line)
{
    if (span_starts_with(line, "\xef\xbb\xbf"))
        line = span_after(line, 3);
    while (line.len && line.data[0] == '\r')
        line = span_after(line, 1);
    while (line.len && line.data[line.len - 1] == '\r')
        line.len--;
    return line;
}

static void add_line(struct reading *reading, struct span line, bool cut)
{
    struct intake *intake = &reading->input->intake;
    struct record record = reading->blank;
    enum line_result result =
        line_parser_parse(reading->series->parser, trim_line(line), &record, &intake->scratch);

    if (result == LINE_SKIPPED)
        return;
    if (!record.program.len)
        record.program = span_of(reading->input->settings->program);
    /* Whatever an exported line says of these, they are the manager's to set. */
    record.origin = reading->blank.origin;
    record.trusted = reading->blank.trusted;
    record.received = reading->blank.received;
    intake->tally[INTAKE_UNPARSED] += result == LINE_UNPARSED;
    if (cut)
        intake_flag_cut(intake, &record);
    intake_add(intake, &record);
}

/* Returns how many bytes it used: 0 if the line has to wait. */
static size_t take_line(struct reading *reading, struct span bytes)
{
    size_t hole = 0; /* what a writer without O_APPEND leaves after a truncation */

    while (hole < bytes.len && bytes.data[hole] == '\0')
        hole++;
    if (hole)
        return hole;
    const char *end = memchr(bytes.data, '\n', bytes.len);
    bool endless = !end && bytes.len == FILE_CHUNK;
    size_t len = end ? (size_t)(end - bytes.data) : bytes.len;

    if (!end && !endless && !reading->finished && !reading->cursor.in_long_line)
        return 0;
    if (!reading->cursor.in_long_line)
        add_line(reading, span_make(bytes.data, len), endless);
    reading->cursor.in_long_line = !end && (endless || reading->cursor.in_long_line);
    return len + (end != NULL);
}

static bool batch_is_large(const struct input *input)
{
    return buffer_len(&input->intake.batch.bytes) >= BATCH_BYTES;
}

static enum file_progress take_lines(struct file_table *table, struct followed_file *file, struct span bytes,
                                     bool finished)
{
    struct reading reading = { table->input, file->series, RECORD_INIT, file->cursor,
                               .finished = finished && bytes.len < FILE_CHUNK };
    size_t taken = 0;

    table->input->intake.zone = table->input->settings->zone;
    reading.blank.received = clock_now();
    reading.blank.trusted = table->input->settings->trusted;
    reading.blank.origin = span_of(file->series->origin);
    reading.blank.host = span_of(file->series->host);
    line_parser_bookmark(file->series->parser);
    for (size_t used = 1; used && taken < bytes.len && !batch_is_large(table->input); taken += used)
        used = take_line(&reading, span_after(bytes, taken));
    bool has_more = bytes.len == FILE_CHUNK || batch_is_large(table->input);
    file_cursor_advance(&reading.cursor, span_make(bytes.data, taken));
    if ((taken || file->unsaved) && !file_table_commit(table, file, &reading.cursor)) {
        line_parser_rewind(file->series->parser);
        return FILE_JOURNAL_FULL;
    }
    return has_more ? FILE_HAS_MORE : FILE_CAUGHT_UP;
}

enum file_progress file_lines_read(struct file_table *table, struct followed_file *file, bool finished,
                                   char workspace[FILE_WORKSPACE])
{
    int fd = followed_file_open(table, file);
    struct span unread;

    if (fd < 0)
        return FILE_CAUGHT_UP;
    enum file_match match = file_cursor_read(&file->cursor, fd, workspace, FILE_CHUNK, &unread);
    if (match == FILE_UNREADABLE)
        file_table_note_errno(table, file->series->name);
    followed_file_hand_back(file, fd);
    if (match != FILE_CONTINUES)
        return FILE_CAUGHT_UP; /* the next scan finds out what became of it */
    enum file_progress progress = take_lines(table, file, unread, finished);
    file->has_news = progress != FILE_CAUGHT_UP;
    return progress;
}
