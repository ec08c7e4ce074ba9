/* literals.c - a line is sampled, four bytes at every stride. Wherever a text lies, the samples fall on it in
 * one of stride ways, and for each way the table holds one piece of the text that a sample then covers. */
#include "server/literals.h"

#include "common/ascii.h"
#include "server/memory.h"

#include <sys/param.h>

enum {
    PIECE_LEN = LITERAL_LEN_MIN,
    STRIDE_MAX = 8,
    SLOT_BITS = 14,
};

struct piece {
    struct literal literal;
    uint32_t bytes, offset;
    uint32_t next; /* in its slot; pieces count from 1 */
};

struct literals {
    size_t stride, piece_count;
    struct piece *pieces;
    bool used[1 << SLOT_BITS]; /* small enough to stay in the cache */
    uint32_t first[1 << SLOT_BITS];
};

static uint32_t read_piece(const char *at)
{
    uint32_t bytes;

    memcpy(&bytes, at, sizeof(bytes));
    return bytes;
}

static size_t slot_of(uint32_t bytes)
{
    return (bytes * UINT32_C(0x9e3779b1)) >> (32 - SLOT_BITS);
}

/* The best piece is one that other texts lack, and that ordinary words lack too. */
static size_t piece_cost(const struct literals *literals, const char *at)
{
    size_t cost = 0;

    for (uint32_t i = literals->first[slot_of(read_piece(at))]; i; i = literals->pieces[i].next)
        cost++;
    for (int i = 0; i < PIECE_LEN; i++)
        cost += ascii_is_upper(at[i]) ? 0 : ascii_is_letter(at[i]) || at[i] == ' ' ? 2 : 1;
    return cost;
}

static void add_piece(struct literals *literals, struct literal literal, size_t way)
{
    const char *text = literal.text.data;
    size_t best = way;

    for (size_t offset = way; offset + PIECE_LEN <= literal.text.len; offset += literals->stride)
        if (piece_cost(literals, text + offset) < piece_cost(literals, text + best))
            best = offset;
    uint32_t bytes = read_piece(text + best), number = (uint32_t)++literals->piece_count;
    size_t slot = slot_of(bytes);
    literals->pieces[number] = (struct piece){ literal, bytes, (uint32_t)best, literals->first[slot] };
    literals->first[slot] = number;
    literals->used[slot] = true;
}

struct literals *literals_create(const struct literal *list, size_t count)
{
    struct literals *literals = memory_alloc(1, sizeof(*literals));

    literals->stride = STRIDE_MAX;
    for (size_t i = 0; i < count; i++)
        literals->stride = MIN(literals->stride, list[i].text.len - PIECE_LEN + 1);
    literals->pieces = memory_alloc(count * literals->stride + 1, sizeof(*literals->pieces));
    for (size_t i = 0; i < count; i++)
        for (size_t way = 0; way < literals->stride; way++)
            add_piece(literals, list[i], way);
    return literals;
}

void literals_destroy(struct literals *literals)
{
    if (literals)
        free(literals->pieces);
    free(literals);
}

static bool lies_at(const struct piece *piece, struct span line, size_t at)
{
    struct span text = piece->literal.text;

    return piece->bytes == read_piece(line.data + at) && at >= piece->offset &&
           text.len <= line.len - (at - piece->offset) &&
           memcmp(line.data + at - piece->offset, text.data, text.len) == 0;
}

/* Inlined, so that each caller's loop has only its own use of a find. */
static inline __attribute__((always_inline)) uint32_t scan(const struct literals *literals, struct span line,
                                                           uint32_t first, uint64_t *owners)
{
    uint32_t lowest = LITERALS_NO_OWNER;

    for (size_t at = 0; at + PIECE_LEN <= line.len; at += literals->stride) {
        size_t slot = slot_of(read_piece(line.data + at));
        if (__builtin_expect(!literals->used[slot], true))
            continue;
        for (uint32_t i = literals->first[slot]; i; i = literals->pieces[i].next) {
            uint32_t owner = literals->pieces[i].literal.owner;
            if (!lies_at(&literals->pieces[i], line, at) || owner < first)
                continue;
            lowest = MIN(lowest, owner);
            if (owners)
                owners[owner / 64] |= UINT64_C(1) << owner % 64;
        }
    }
    return lowest;
}

uint32_t literals_find(const struct literals *literals, struct span line, uint32_t first)
{
    return scan(literals, line, first, NULL);
}

void literals_mark(const struct literals *literals, struct span line, uint64_t *owners)
{
    scan(literals, line, 0, owners);
}
