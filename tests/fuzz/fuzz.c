#include "tests/fuzz/fuzz.h"

#include "common/record_json.h"
#include "common/record_scan.h"
#include "common/text.h"
#include "logmgr/journal/record_codec.h"
#include "logmgr/parse/syslog.h"
#include "server/memory.h"

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

const struct fuzz_target fuzz_targets[] = {
    { "syslog", fuzz_syslog },
    { "framing", fuzz_framing },
    { "files", fuzz_files },
    { "scheduler", fuzz_scheduler },
    { "record-json", fuzz_record_json },
    { "journal", fuzz_journal },
    { "block", fuzz_block },
    { "relay", fuzz_relay },
    { "waybill", fuzz_waybill },
    { "spool", fuzz_spool },
    { "nodeset", fuzz_nodeset },
    { "times", fuzz_times },
    { "zone-file", fuzz_zone_file },
    { "inventory", fuzz_inventory },
    { "filter", fuzz_filter },
    { "config", fuzz_config },
    { "rules", fuzz_rules },
    { "trigger-state", fuzz_trigger_state },
    { "waiting-actions", fuzz_waiting_actions },
    { "http-answer", fuzz_http_answer },
    { "monitors", fuzz_monitors },
};

void fuzz_fail(const char *claim, const char *file, int line)
{
    printf("# %s:%d: it is not true that %s\n", file, line, claim);
    fflush(stdout);
    abort();
}

char *fuzz_copy(struct span bytes)
{
    return bytes.len ? memcpy(memory_alloc(bytes.len, 1), bytes.data, bytes.len) : NULL;
}

char *fuzz_text(struct span bytes)
{
    return memory_require(strndup(bytes.len ? bytes.data : "", bytes.len));
}

void fuzz_read(const char *path, struct buffer *bytes)
{
    FILE *file = fopen(path, "re");

    CHECK(file);
    for (size_t len; (len = fread(memory_require(buffer_reserve(bytes, BUFSIZ)), 1, BUFSIZ, file)) > 0;)
        buffer_commit(bytes, len);
    fclose(file);
}

void fuzz_write(const char *path, struct span bytes)
{
    FILE *file = fopen(path, "we");

    CHECK(file);
    CHECK(!bytes.len || fwrite(bytes.data, bytes.len, 1, file) == 1);
    CHECK(fclose(file) == 0);
}

void fuzz_remove(const char *pattern)
{
    glob_t files = { 0 };

    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        CHECK(unlink(files.gl_pathv[i]) == 0);
    globfree(&files);
}

const struct zone *fuzz_zone(void)
{
    static struct zone *zone;

    if (!zone)
        zone = memory_require(zone_open("CET-1CEST,M3.5.0,M10.5.0/3", NULL));
    return zone;
}

struct span fuzz_take_edits(struct span *input)
{
    struct span edits = *input;

    *input = take_until(&edits, '\f');
    take_char(&edits, '\f');
    return edits;
}

void fuzz_apply_edits(struct span edits, struct buffer *bytes)
{
    for (; edits.len >= 3 && buffer_len(bytes); edits = span_after(edits, 3)) {
        size_t offset = (size_t)(uint8_t)edits.data[0] << 8 | (uint8_t)edits.data[1];
        buffer_data(bytes)[offset % buffer_len(bytes)] = edits.data[2];
    }
}

void fuzz_damage_folder(const char *pattern, struct span edits)
{
    unsigned choice = (uint8_t)take_bytes(&edits, 1).data[0];
    struct buffer bytes = { 0 };
    glob_t files;

    CHECK(glob(pattern, 0, NULL, &files) == 0);
    const char *path = files.gl_pathv[choice % 16 % files.gl_pathc];
    fuzz_read(path, &bytes);
    fuzz_apply_edits(edits, &bytes);
    buffer_truncate(&bytes, buffer_len(&bytes) * (16 - choice / 16) / 16);
    fuzz_write(path, buffer_span(&bytes));
    buffer_release(&bytes);
    globfree(&files);
}

bool fuzz_take_record(struct span *rest, struct record *record, struct record_scratch *scratch)
{
    struct span line;

    if (!take_line(rest, &line))
        return false;
    *record = RECORD_INIT;
    record->received = FUZZ_NOW;
    syslog_parse(line, &(struct syslog_context){ .now = FUZZ_NOW }, record, scratch);
    record_settle(record, scratch);
    return true;
}

bool fuzz_records_equal(const struct record *a, const struct record *b)
{
    for (int part = 0; part < RECORD_PARTS; part++)
        if (!span_equal(a->parts[part], b->parts[part]))
            return false;
    return a->time == b->time && a->received == b->received && a->count == b->count &&
           a->priority == b->priority && a->source == b->source && a->trusted == b->trusted &&
           a->imported == b->imported;
}

static void check_codec(const struct record *record)
{
    struct buffer encoded = { 0 };
    struct record decoded;

    record_encode(&encoded, record);
    struct span rest = buffer_span(&encoded);
    CHECK(record_decode(&rest, &decoded) && !rest.len && fuzz_records_equal(record, &decoded));
    buffer_release(&encoded);
}

static void check_json(const struct record *record)
{
    struct buffer line = { 0 };
    struct record_scanner scanner = { 0 };
    struct record_scratch scratch = { 0 };
    struct record scanned = RECORD_INIT, parsed = RECORD_INIT;

    record_add_json_line(&line, record);
    CHECK(record_scan(&scanned, span_make(buffer_data(&line) + 1, buffer_len(&line) - 2), &scanner));
    CHECK(fuzz_records_equal(record, &scanned));
    json_t *object = json_loadb(buffer_data(&line), buffer_len(&line), JSON_ALLOW_NUL, NULL);
    CHECK(object && record_from_json(&parsed, object, &scratch, NULL) == 0);
    CHECK(fuzz_records_equal(record, &parsed));
    json_decref(object);
    record_scratch_release(&scratch);
    record_scanner_release(&scanner);
    buffer_release(&line);
}

void fuzz_check_record(const struct record *record)
{
    for (int part = 0; part < PART_MESSAGE; part++)
        CHECK(text_is_clean(record->parts[part]));
    CHECK(record->time == record->received || record_believes_time(record->time, record->received));
    check_codec(record);
    check_json(record);
}

void fuzz_check_json_lines(struct span lines)
{
    for (struct span line; take_line(&lines, &line);) {
        json_t *object = json_loadb(line.data, line.len, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
        CHECK(json_is_object(object));
        json_decref(object);
    }
}
