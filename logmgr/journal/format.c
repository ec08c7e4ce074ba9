#include "logmgr/journal/format.h"

#include "logmgr/journal/little_endian.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <xxhash.h>

#define SEGMENT_TAG "CMSJ"
#define STATE_TAG "CMSS"

enum {
    TAG_SIZE = 4
};

static void encode(char *out, const char *tag, const uint64_t *words, size_t count, uint64_t seed)
{
    char *at = mempcpy(out, tag, TAG_SIZE);

    put_u32(&at, JOURNAL_FORMAT);
    for (size_t i = 0; i < count; i++)
        put_u64(&at, words[i]);
    put_u64(&at, XXH3_64bits_withSeed(out, (size_t)(at - out), seed));
}

static int decode(struct span bytes, const char *tag, uint64_t *words, size_t count, uint64_t seed,
                  struct cms_error *err)
{
    if (bytes.len < HEADER_SIZE(count) || memcmp(bytes.data, tag, TAG_SIZE) != 0)
        return 0;
    const char *at = bytes.data + TAG_SIZE;
    uint32_t version = take_u32(&at);
    for (size_t i = 0; i < count; i++)
        words[i] = take_u64(&at);
    uint64_t checksum = XXH3_64bits_withSeed(bytes.data, (size_t)(at - bytes.data), seed);
    if (checksum != take_u64(&at))
        return 0;
    if (version <= JOURNAL_FORMAT)
        return 1;
    cms_error_set(err, EPROTO, "it has journal format %" PRIu32 ", and this version of cms reads up to %d",
                  version, JOURNAL_FORMAT);
    return -1;
}

void segment_header_encode(char out[SEGMENT_HEADER_SIZE], const struct segment_header *header)
{
    const uint64_t words[] = { header->identity.id, header->identity.salt, header->first,
                               header->previous_end, (uint64_t)header->created };

    encode(out, SEGMENT_TAG, words, ARRAY_SIZE(words), 0);
}

int segment_header_decode(struct span bytes, struct segment_header *header, struct cms_error *err)
{
    uint64_t words[5];
    int sound = decode(bytes, SEGMENT_TAG, words, ARRAY_SIZE(words), 0, err);

    if (sound > 0)
        *header = (struct segment_header){ { words[0], words[1] }, words[2], words[3], (int64_t)words[4] };
    return sound;
}

void frame_header_encode(char out[FRAME_HEADER_SIZE], const struct frame_header *header, uint64_t salt)
{
    const uint64_t words[] = { header->first, (uint64_t)header->records_len << 32 | header->count,
                               header->marks_len, header->checksum };

    encode(out, FRAME_TAG, words, ARRAY_SIZE(words), salt);
}

int frame_header_decode(struct span bytes, struct frame_header *header, uint64_t salt, struct cms_error *err)
{
    uint64_t words[4];
    int sound = decode(bytes, FRAME_TAG, words, ARRAY_SIZE(words), salt, err);

    if (sound > 0)
        *header = (struct frame_header){ words[0], (uint32_t)words[1], (uint32_t)(words[1] >> 32), words[2],
                                         words[3] };
    return sound;
}

void state_header_encode(char out[STATE_HEADER_SIZE], const struct journal_state *state)
{
    const uint64_t words[] = { state->identity.id, state->identity.salt, state->epoch,
                               state->stored,      state->records_end,   state->replay_from };

    encode(out, STATE_TAG, words, ARRAY_SIZE(words), 0);
}

int state_header_decode(struct span bytes, struct journal_state *state, struct cms_error *err)
{
    uint64_t words[6];
    int sound = decode(bytes, STATE_TAG, words, ARRAY_SIZE(words), 0, err);

    if (sound > 0)
        *state = (struct journal_state){ { words[0], words[1] }, words[2], words[3], words[4], words[5] };
    return sound;
}

uint64_t frame_checksum(uint64_t records_hash, struct span marks)
{
    return marks.len ? XXH3_64bits_withSeed(marks.data, marks.len, records_hash) : records_hash;
}

struct segment_name segment_name(uint64_t first)
{
    struct segment_name name;

    snprintf(name.text, sizeof(name.text), "%016" PRIx64 ".seg", first);
    return name;
}

bool segment_name_parse(const char *name, uint64_t *first)
{
    *first = strtoull(name, NULL, 16);
    return *first > 0 && *first <= INT64_MAX && strcmp(name, segment_name(*first).text) == 0;
}
