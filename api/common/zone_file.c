#include "common/zone_file.h"

#include "common/take.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILE_MAX = 1 << 20, /* real ones have a few KiB */
    HEADER_SIZE = 44,
    TYPE_SIZE = 6,
    OFFSET_MAX = 26 * 3600,
};

/* The parts of a data block that give offsets. */
struct block {
    bool has_successor; /* from version 2 on, a 64-bit block and a rule follow the 32-bit block */
    size_t time_size;
    struct span times, type_indexes, types;
};

static int64_t read_signed(const char *at, size_t size)
{
    uint64_t value = at[0] & 0x80 ? UINT64_MAX : 0;

    for (size_t i = 0; i < size; i++)
        value = value << 8 | (unsigned char)at[i];
    return (int64_t)value;
}

static bool take_block(struct span *rest, size_t time_size, struct block *block)
{
    enum {
        UT_FLAGS,
        STANDARD_FLAGS,
        LEAPS,
        TIMES,
        TYPES,
        NAME_BYTES,
        COUNTS
    };
    uint64_t counts[COUNTS];

    if (rest->len < HEADER_SIZE || !span_starts_with(*rest, "TZif"))
        return false;
    const char *header = take_bytes(rest, HEADER_SIZE).data;
    for (size_t i = 0; i < COUNTS; i++)
        counts[i] = (uint32_t)read_signed(header + 20 + 4 * i, 4);
    uint64_t unused =
        counts[NAME_BYTES] + counts[LEAPS] * (time_size + 4) + counts[STANDARD_FLAGS] + counts[UT_FLAGS];
    if (!counts[TYPES] || counts[TIMES] * (time_size + 1) + counts[TYPES] * TYPE_SIZE + unused > rest->len)
        return false;
    block->has_successor = header[4] != '\0';
    block->time_size = time_size;
    block->times = take_bytes(rest, counts[TIMES] * time_size);
    block->type_indexes = take_bytes(rest, counts[TIMES]);
    block->types = take_bytes(rest, counts[TYPES] * TYPE_SIZE);
    take_bytes(rest, unused);
    return true;
}

static bool read_offset(const struct block *block, size_t type, int *offset)
{
    if (type * TYPE_SIZE >= block->types.len)
        return false;
    *offset = (int)read_signed(block->types.data + type * TYPE_SIZE, 4);
    return *offset >= -OFFSET_MAX && *offset <= OFFSET_MAX;
}

static bool read_transitions(const struct block *block, struct zone_history *history)
{
    history->count = block->type_indexes.len;
    history->transitions = calloc(history->count + 1, sizeof(*history->transitions));
    if (!history->transitions || !read_offset(block, 0, &history->first_offset))
        return false;
    history->rule.standard = history->rule.daylight = history->first_offset;
    for (size_t i = 0; i < history->count; i++) {
        struct zone_transition *next = &history->transitions[i];
        next->seconds = read_signed(block->times.data + i * block->time_size, block->time_size);
        if (!read_offset(block, (unsigned char)block->type_indexes.data[i], &next->offset))
            return false;
        history->rule.standard = history->rule.daylight = next->offset;
    }
    return true;
}

static bool read_footer(struct span rest, struct zone_history *history)
{
    if (!take_char(&rest, '\n'))
        return false;
    struct span text = take_until(&rest, '\n');
    if (!rest.len || text.len >= sizeof(history->rule_text))
        return false;
    memcpy(history->rule_text, text.data, text.len);
    return !text.len || zone_rule_parse(text, &history->rule);
}

static bool parse(struct span rest, struct zone_history *history)
{
    struct block block;

    if (!take_block(&rest, 4, &block))
        return false;
    if (!block.has_successor)
        return read_transitions(&block, history);
    return take_block(&rest, 8, &block) && read_transitions(&block, history) && read_footer(rest, history);
}

bool zone_file_read(const char *path, struct zone_history *history)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    char *bytes = NULL;

    *history = (struct zone_history){ 0 };
    if (fd < 0)
        return false;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
        status.st_size <= FILE_MAX)
        bytes = malloc((size_t)status.st_size);
    bool valid = bytes && read(fd, bytes, (size_t)status.st_size) == status.st_size &&
                 parse(span_make(bytes, (size_t)status.st_size), history);
    free(bytes);
    close(fd);
    if (!valid) {
        free(history->transitions);
        *history = (struct zone_history){ 0 };
    }
    return valid;
}
