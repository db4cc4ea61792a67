/*
 * Records of a fixed number of words, as in Mercury's files. Any white space separates words, but
 * a record that spans lines must end its last one: otherwise one missing word would shift all the
 * rest, and still parse.
 */
#pragma once
#include "read/mp-reader.h"

#define MP_MAX_RECORD_WORDS 3

typedef struct {
    MpInput *input;
    const char *at; /* in the current block, which ends in LF */
    const char *end;
    gsize line; /* of @at */
    GString *held[MP_MAX_RECORD_WORDS];
} MpRecords;

typedef struct {
    MpText words[MP_MAX_RECORD_WORDS]; /* valid until the next record */
    MpPosition at;
} MpRecord;

void mp_records_init(MpRecords *records, MpInput *input);
void mp_records_clear(MpRecords *records);

/*
 * Reads a record of @count words, which @names describe. Returns FALSE at the end, or else with
 * @error set; reading may go on after that.
 */
gboolean mp_records_next(MpRecords *records, guint count, const char *const *names,
                         MpRecord *out_record, GError **error);

/* Takes up to 16 digits, eight at a time. Reads as many bytes ahead. Fails if there is none. */
static inline gboolean mp_take_digits(const char **at, guint64 *out_value)
{
    static const guint32 POWERS[] = {
        1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000
    };
    guint64 value = 0;

    for (int half = 0; half < 2; half++) {
        guint64 bytes;

        memcpy(&bytes, *at, sizeof bytes);
        bytes = GUINT64_FROM_LE(bytes) ^ 0x3030303030303030;

        guint64 others = ((bytes + 0x7676767676767676) | bytes) & 0x8080808080808080;
        guint count = others != 0 ? (guint)__builtin_ctzll(others) / 8 : 8;
        if (count == 0 && half == 0)
            return FALSE;
        if (count == 0)
            break;
        value = value * POWERS[count] + mp_digits_value(*at, count);
        *at += count;
        if (count < 8)
            break;
    }
    *out_value = value;
    return TRUE;
}

/*
 * The fast way through the usual line: @count decimal numbers, one space between each. Anything
 * else fails and consumes nothing, and is left to mp_records_next.
 */
static inline gboolean mp_records_next_decimals(MpRecords *records, guint count,
                                                guint64 *out_values)
{
    const char *at = records->at;

    if (at == records->end)
        return FALSE;
    for (guint i = 0; i < count; i++) {
        if (!mp_take_digits(&at, &out_values[i]))
            return FALSE;
        if (i + 1 == count && *at == '\r')
            at++;
        if (*at++ != (i + 1 < count ? ' ' : '\n'))
            return FALSE;
    }
    records->at = at;
    records->line++;
    return TRUE;
}
