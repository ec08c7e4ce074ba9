/* A copy is a checksum and then the words of the struct, little-endian. */
#include "logmgr/relay/waybill.h"

#include "logmgr/journal/little_endian.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include <xxhash.h>

#define NAME "waybill"

enum {
    COPY_SIZE = 4096,
    WORDS = sizeof(struct waybill) / 8,
    FORMAT = 1 /* seeds the checksum */
};

_Static_assert(8 + sizeof(struct waybill) <= COPY_SIZE, "a copy must fit its page");

static uint64_t checksum(const char *copy)
{
    return XXH3_64bits_withSeed(copy + 8, COPY_SIZE - 8, FORMAT);
}

static void encode(char *copy, const struct waybill *waybill)
{
    uint64_t words[WORDS];
    char *at = copy + 8;

    memcpy(words, waybill, sizeof(words));
    for (size_t i = 0; i < WORDS; i++)
        put_u64(&at, words[i]);
    at = copy;
    put_u64(&at, checksum(copy));
}

static bool decode(const char *copy, struct waybill *waybill)
{
    uint64_t words[WORDS];
    const char *at = copy;

    if (take_u64(&at) != checksum(copy))
        return false;
    for (size_t i = 0; i < WORDS; i++)
        words[i] = take_u64(&at);
    memcpy(waybill, words, sizeof(words));
    return waybill->parcel_count <= WAYBILL_PARCELS;
}

int waybill_save(const struct folder *folder, struct waybill *waybill, struct cms_error *err)
{
    char copy[COPY_SIZE] = { 0 };
    int fd = folder_open_file(folder, NAME, O_WRONLY, err);

    if (fd < 0)
        return -1;
    waybill->generation++;
    encode(copy, waybill);
    int result = file_write(fd, &(struct iovec){ copy, COPY_SIZE }, 1, waybill->generation % 2 * COPY_SIZE);
    if (result < 0 || fdatasync(fd) < 0) {
        result = folder_fail(folder, "write", NAME, err);
        waybill->generation--; /* the next try must spare the sound copy too */
    }
    close(fd);
    return result;
}

static int start(const struct folder *folder, uint64_t journal, struct waybill *waybill,
                 struct cms_error *err)
{
    *waybill = (struct waybill){ .journal = journal };
    for (int copy = 0; copy < 2; copy++)
        if (waybill_save(folder, waybill, err) < 0)
            return -1;
    return folder_sync(folder, err);
}

int waybill_load(const struct folder *folder, uint64_t journal, struct waybill *waybill,
                 struct cms_error *err)
{
    static const char unwritten[2 * COPY_SIZE];
    char copies[2 * COPY_SIZE] = { 0 };
    struct waybill copy;
    int fd = folder_open_file(folder, NAME, O_RDONLY | O_CREAT, err);

    if (fd < 0)
        return -1;
    int result = file_read(fd, copies, sizeof(copies), 0) < 0 ? folder_fail(folder, "read", NAME, err) : 0;
    close(fd);
    if (result < 0)
        return -1;
    *waybill = (struct waybill){ 0 };
    for (size_t i = 0; i < 2; i++)
        if (decode(copies + i * COPY_SIZE, &copy) && copy.generation > waybill->generation)
            *waybill = copy;
    if (!waybill->generation && memcmp(copies, unwritten, sizeof(copies)) != 0) {
        cms_error_set(err, EIO, "it is damaged; remove it to send all that the journal holds again");
        return folder_blame(folder, NAME, err);
    }
    return waybill->journal == journal ? 0 : start(folder, journal, waybill, err);
}
