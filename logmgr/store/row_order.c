#include "logmgr/store/row_order.h"

#include "server/memory.h"

static int compare_names(const void *a, const void *b, void *names)
{
    return span_compare(string_table_get(names, *(const uint16_t *)a),
                        string_table_get(names, *(const uint16_t *)b));
}

static void order_entries_by_name(struct row_order *order, const struct window *window, int part)
{
    const struct string_table *names = &window->names[part];

    for (size_t i = 0; i < names->count; i++)
        order->entries[part][i] = (uint16_t)i;
    qsort_r(order->entries[part], names->count, sizeof(uint16_t), compare_names, (void *)names);
    for (size_t i = 0; i < names->count; i++)
        order->places[part][order->entries[part][i]] = (uint16_t)i;
}

/* Entry numbers that count up along the rows compress to almost nothing. */
static void order_entries_by_use(struct row_order *order, const struct window *window, int part)
{
    size_t count = window->names[part].count, placed = 1;

    memset(order->places[part], 0, count * sizeof(uint16_t));
    order->entries[part][0] = 0;
    for (size_t i = 0; i < window->row_count && placed < count; i++) {
        uint16_t entry = window->rows[order->rows[i]].entries[part];
        if (entry && !order->places[part][entry]) {
            order->places[part][entry] = (uint16_t)placed;
            order->entries[part][placed++] = entry;
        }
    }
}

/* A stable counting sort of rows by keys[row], which are below key_count. */
static void sort_rows(uint16_t *rows, size_t count, const uint16_t *keys, size_t key_count)
{
    uint32_t *starts = memory_alloc(key_count + 1, sizeof(*starts));
    uint16_t *sorted = memory_alloc(count, sizeof(*sorted));

    for (size_t i = 0; i < count; i++)
        starts[keys[i] + 1]++;
    for (size_t key = 1; key < key_count; key++)
        starts[key] += starts[key - 1];
    for (size_t i = 0; i < count; i++)
        sorted[starts[keys[rows[i]]]++] = rows[i];
    memcpy(rows, sorted, count * sizeof(*rows));
    free(sorted);
    free(starts);
}

static void sort_rows_by_part(struct row_order *order, const struct window *window, int part, uint16_t *keys)
{
    order_entries_by_name(order, window, part);
    for (size_t i = 0; i < window->row_count; i++)
        keys[i] = order->places[part][window->rows[i].entries[part]];
    sort_rows(order->rows, window->row_count, keys, window->names[part].count);
}

static void number_ties(struct row_order *order, const struct window *window)
{
    unsigned bits = 1;

    while ((1U << bits) < 2 * window->row_count)
        bits++;
    uint16_t *latest = memory_alloc((size_t)1 << bits, sizeof(*latest)); /* by time: a row plus 1 */
    for (size_t i = 0; i < window->row_count; i++) {
        int64_t time = window->rows[i].time;
        size_t at = (uint64_t)time * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
        while (latest[at] && window->rows[latest[at] - 1].time != time)
            at = (at + 1) & ((1U << bits) - 1);
        order->ties[i] = latest[at] ? order->ties[latest[at] - 1] + 1 : 0;
        latest[at] = (uint16_t)(i + 1);
    }
    free(latest);
}

void row_order_compute(struct row_order *order, const struct window *window)
{
    uint16_t *keys = memory_alloc(window->row_count, sizeof(*keys));

    for (size_t i = 0; i < window->row_count; i++)
        order->rows[i] = (uint16_t)i;
    sort_rows_by_part(order, window, PART_HOST, keys);
    for (size_t i = 0; i < window->row_count; i++)
        keys[i] = window->rows[i].priority;
    sort_rows(order->rows, window->row_count, keys, UINT8_MAX + 1);
    sort_rows_by_part(order, window, PART_PROGRAM, keys);
    free(keys);

    for (int part = 0; part < BLOCK_NAMED_PARTS; part++)
        if (part != PART_HOST && part != PART_PROGRAM)
            order_entries_by_use(order, window, part);
    number_ties(order, window);
}
