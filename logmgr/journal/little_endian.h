/* little_endian.h - numbers as the journal's files hold them. Each call moves its cursor past the number. */
#ifndef LOGMGR_JOURNAL_LITTLE_ENDIAN_H
#define LOGMGR_JOURNAL_LITTLE_ENDIAN_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

static inline void put_u8(char **at, uint8_t value)
{
    *(*at)++ = (char)value;
}

static inline void put_u32(char **at, uint32_t value)
{
    value = htole32(value);
    memcpy(*at, &value, sizeof(value));
    *at += sizeof(value);
}

static inline void put_u64(char **at, uint64_t value)
{
    value = htole64(value);
    memcpy(*at, &value, sizeof(value));
    *at += sizeof(value);
}

static inline uint8_t take_u8(const char **at)
{
    uint8_t value = (uint8_t)(*at)[0];

    *at += sizeof(value);
    return value;
}

static inline uint32_t take_u32(const char **at)
{
    uint32_t value;

    memcpy(&value, *at, sizeof(value));
    *at += sizeof(value);
    return le32toh(value);
}

static inline uint64_t take_u64(const char **at)
{
    uint64_t value;

    memcpy(&value, *at, sizeof(value));
    *at += sizeof(value);
    return le64toh(value);
}

#endif
