#include "logmgr/store/window.h"

#include "common/clock.h"
#include "server/memory.h"

enum {
    SLOT_BITS = 16, /* twice BLOCK_MAX_ROWS */
    SLOTS = 1 << SLOT_BITS,
    LARGEST_RECORD = RECORD_MESSAGE_MAX + RECORD_FIELDS_MAX + RECORD_PARTS * RECORD_NAME_MAX,
    MAX_PID_DIGITS = 9,
};

struct window_slot {
    uint32_t sender; /* host and program entries */
    uint32_t row;    /* plus 1; 0 is a free slot */
};

static void start_dictionaries(struct window *window)
{
    for (int part = 0; part < BLOCK_NAMED_PARTS; part++) {
        string_table_clear(&window->names[part]);
        memory_intern(&window->names[part], span_of(""));
    }
}

struct window *window_create(void)
{
    struct window *window = memory_alloc(1, sizeof(*window));

    window->rows = memory_alloc(BLOCK_MAX_ROWS, sizeof(*window->rows));
    window->latest = memory_alloc(SLOTS, sizeof(*window->latest));
    start_dictionaries(window);
    return window;
}

void window_destroy(struct window *window)
{
    if (!window)
        return;
    for (int part = 0; part < BLOCK_NAMED_PARTS; part++)
        string_table_release(&window->names[part]);
    buffer_release(&window->messages);
    free(window->latest);
    free(window->rows);
    free(window);
}

bool window_is_full(const struct window *window)
{
    return window->row_count == BLOCK_MAX_ROWS || window->bytes + LARGEST_RECORD > BLOCK_MAX_BYTES;
}

/* The pid plus 1, or 0 unless printing the number gives the same text back. */
static uint32_t pid_number(struct span pid)
{
    uint32_t number = 0;

    if (pid.len == 0 || pid.len > MAX_PID_DIGITS || (pid.len > 1 && pid.data[0] == '0'))
        return 0;
    for (size_t i = 0; i < pid.len; i++) {
        unsigned digit = (unsigned char)pid.data[i] - '0';
        if (digit > 9)
            return 0;
        number = number * 10 + digit;
    }
    return number + 1;
}

static uint16_t entry_of(struct window *window, int part, struct span name)
{
    struct string_table *names = &window->names[part];
    uint16_t previous = window->row_count ? window->rows[window->row_count - 1].entries[part] : 0;

    if (!name.len)
        return 0;
    /* A comparison is cheaper than a hash, and a connection's records share their origin. */
    if (part == PART_ORIGIN && span_equal(string_table_get(names, previous), name))
        return previous;
    return (uint16_t)memory_intern(names, name);
}

static uint32_t sender_of(const struct window_row *row)
{
    return (uint32_t)row->entries[PART_HOST] << 16 | row->entries[PART_PROGRAM];
}

static size_t home_slot(uint32_t sender)
{
    return sender * UINT32_C(2654435761) >> (32 - SLOT_BITS);
}

static struct window_slot *find_latest(struct window *window, uint32_t sender)
{
    for (size_t at = home_slot(sender);; at++) {
        struct window_slot *slot = &window->latest[at % SLOTS];
        if (!slot->row || slot->sender == sender)
            return slot;
    }
}

static bool repeats(const struct window *window, const struct window_row *first, const struct window_row *row,
                    struct span message)
{
    const char *text = buffer_data(&window->messages);

    return text && first->message_len == message.len && first->pid == row->pid && !row->entries[PART_TYPE] &&
           llabs(row->time - first->time) < USEC_PER_SEC && first->priority == row->priority &&
           first->source == row->source && row->count <= INT32_MAX - first->count &&
           memcmp(first->entries, row->entries, sizeof(row->entries)) == 0 &&
           span_equal(span_make(text + first->message_at, message.len), message);
}

static bool fold_into_latest(struct window *window, const struct window_row *row, struct span message)
{
    struct window_slot *latest = find_latest(window, sender_of(row));

    if (latest->row && repeats(window, &window->rows[latest->row - 1], row, message)) {
        window->rows[latest->row - 1].count += row->count;
        window->folded++;
        return true;
    }
    *latest = (struct window_slot){ sender_of(row), (uint32_t)window->row_count + 1 };
    return false;
}

void window_add(struct window *window, const struct record *record, bool fold)
{
    struct window_row *row = &window->rows[window->row_count];
    size_t bytes = record->message.len;

    row->time = record->time;
    row->received = record->received / USEC_PER_SEC;
    row->count = record->count;
    row->message_at = (uint32_t)buffer_len(&window->messages);
    row->message_len = (uint32_t)record->message.len;
    row->pid = pid_number(record->pid);
    row->priority = record->priority;
    row->source =
        record->source | (record->imported ? BLOCK_IMPORTED : 0) | (record->trusted ? BLOCK_TRUSTED : 0);
    for (int part = 0; part < BLOCK_NAMED_PARTS; part++) {
        row->entries[part] = part == PART_PID && row->pid ? 0 : entry_of(window, part, record->parts[part]);
        bytes += record->parts[part].len;
    }
    if (fold && fold_into_latest(window, row, record->message))
        return;
    buffer_add_span(&window->messages, record->message);
    buffer_add_char(&window->messages, '\n');
    memory_require_buffer(&window->messages);
    window->bytes += bytes;
    window->row_count++;
}

void window_clear(struct window *window)
{
    /* Wiping the whole table would cost a small window more than its records do. */
    for (size_t i = 0; i < window->row_count; i++)
        for (size_t at = home_slot(sender_of(&window->rows[i])); window->latest[at % SLOTS].row; at++)
            window->latest[at % SLOTS].row = 0;
    window->row_count = window->bytes = window->folded = 0;
    buffer_clear(&window->messages);
    start_dictionaries(window);
}
