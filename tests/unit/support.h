/* What the unit tests share. */
#pragma once
#include "read/mp-readers.h"
#include "write/mp-writers.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state G_GNUC_UNUSED)

/* Equal but for the rounding of doubles. */
#define assert_close(got, want)                                                                    \
    do {                                                                                           \
        double got_ = (double)(got), want_ = (double)(want);                                       \
        if (!(fabs(got_ - want_) <= 1e-9 * MAX(fabs(want_), 1)))                                   \
            fail_msg("%s is %.17g, not %.17g", #got, got_, want_);                                 \
    } while (0)

typedef struct {
    const char *text, *want;
} ReadingCase;

/* Reads @bytes as a file called "input". @options may be NULL. */
static inline MpProfile *try_reading(MpText bytes, const MpReadOptions *options, GError **error)
{
    g_autoptr(MpInput) input = mp_input_new_bytes("input", bytes);

    return mp_read_input(input, NULL, NULL, options != NULL ? options : &(MpReadOptions){ 0 },
                         error);
}

static inline MpProfile *must_read(const char *text)
{
    g_autoptr(GError) error = NULL;
    MpProfile *profile = try_reading(mp_text(text), NULL, &error);

    if (profile == NULL)
        g_error("%s", error->message);
    return profile;
}

/* Returns: (transfer full): what @writer makes of @profile with no options. */
static inline GString *must_write(const MpProfile *profile, const MpWriter *writer)
{
    const MpReportOptions options = { 0 };
    g_autoptr(MpReport) report = mp_report_new(profile, "input", &options, NULL);
    g_autoptr(MpOutput) out = mp_output_new_memory();

    assert_true(writer->write(report, out, NULL));
    return g_string_new_len(mp_output_text(out).data, (gssize)mp_output_text(out).len);
}

/* The first function with @symbol. */
static inline MpFunctionId must_find(const MpProfile *profile, const char *symbol)
{
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        if (strcmp(profile->functions[id].symbol, symbol) == 0)
            return id;
    }
    g_error("no function is called %s", symbol);
}
