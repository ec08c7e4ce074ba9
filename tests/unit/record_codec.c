#include "record_text.h"

#include "logmgr/journal/record_codec.h"

static char noise[RECORD_MESSAGE_MAX + 256];

static size_t random_length(uint64_t *seed, size_t max)
{
    const size_t choices[] = { 0, 1, max, random_below(seed, 40), random_below(seed, max) };

    return choices[random_below(seed, ARRAY_SIZE(choices))];
}

static struct record random_record(uint64_t *seed)
{
    struct record record = RECORD_INIT;

    record.time = (int64_t)random_next(seed);
    record.received = (int64_t)random_next(seed);
    record.count = 1 + (uint32_t)random_below(seed, UINT32_MAX);
    record.priority = (uint8_t)random_below(seed, RECORD_FACILITIES * RECORD_SEVERITIES);
    record.source = (uint8_t)random_below(seed, RECORD_SOURCES);
    record.trusted = random_below(seed, 2);
    record.imported = random_below(seed, 2);
    for (int part = 0; part < RECORD_PARTS; part++) {
        size_t len = random_length(seed, part < PART_FIELDS ? RECORD_NAME_MAX : RECORD_MESSAGE_MAX);
        record.parts[part] = span_make(len ? noise + random_below(seed, 256) : NULL, len);
    }
    return record;
}

static void random_records_come_back_unchanged(void **unused)
{
    struct buffer encoded = { 0 };
    uint64_t writing = 1, reading = 1;
    struct record record;

    (void)unused;
    for (int i = 0; i < 500; i++) {
        record = random_record(&writing);
        record_encode(&encoded, &record);
    }
    struct span bytes = buffer_span(&encoded);
    for (int i = 0; i < 500; i++) {
        struct record expected = random_record(&reading);
        assert_true(record_decode(&bytes, &record));
        assert_records_equal(&record, &expected);
    }
    assert_int_equal(bytes.len, 0);
    buffer_release(&encoded);
}

/* Journals on disk hold these bytes. */
static void the_encoding_is_fixed(void **unused)
{
    static const char expected[] = "\1\2\0\0\0\0\0\0\3\0\0\0\0\0\0\0\4\0\0\0\15\10\1"
                                   "\2\0\0\0\0\0\0\0\0\0\0\2\0\0\0n1hi";
    struct record record = { .time = 0x201, .received = 3, .count = 4, .priority = 13, .source = SOURCE_APP };
    struct buffer encoded = { 0 };

    (void)unused;
    record.trusted = true;
    record.host = span_of("n1");
    record.message = span_of("hi");
    record_encode(&encoded, &record);
    assert_span_equal(buffer_span(&encoded), span_make(expected, sizeof(expected) - 1));
    for (size_t len = 0; len < buffer_len(&encoded); len++) {
        struct span part = span_make(buffer_data(&encoded), len);
        assert_false(record_decode(&part, &record));
        assert_int_equal(part.len, len);
    }
    buffer_release(&encoded);
}

static void damaged_bytes_give_a_sound_record_or_none(void **unused)
{
    struct buffer encoded = { 0 };
    uint64_t seed = 2;
    int refused = 0;

    (void)unused;
    for (int i = 0; i < 5000; i++) {
        struct record record = random_record(&seed);
        buffer_clear(&encoded);
        record_encode(&encoded, &record);
        buffer_data(&encoded)[random_below(&seed, 38)] = (char)random_next(&seed);
        struct span bytes = buffer_span(&encoded);
        if (!record_decode(&bytes, &record)) {
            refused++;
            continue;
        }
        assert_in_range(record.priority, 0, RECORD_FACILITIES * RECORD_SEVERITIES - 1);
        assert_in_range(record.source, 0, RECORD_SOURCES - 1);
        assert_ptr_equal(record.message.data + record.message.len, bytes.data);
        assert_true(bytes.len < buffer_len(&encoded));
    }
    assert_in_range(refused, 500, 4500);
    buffer_release(&encoded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_records_come_back_unchanged),
        cmocka_unit_test(the_encoding_is_fixed),
        cmocka_unit_test(damaged_bytes_give_a_sound_record_or_none),
    };
    uint64_t seed = 0;

    for (size_t i = 0; i < sizeof(noise); i++)
        noise[i] = (char)random_next(&seed);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
