#include "read/mp-reader.h"

enum {
    MAX_DAMAGE_SHOWN = 3
};

MpInput *mp_open_for_reading(const char *path, const MpReadOptions *options, GError **error)
{
    MpInput *input = mp_input_open(path, options->progress, error);

    if (input != NULL && mp_read_jobs(options) > 1)
        mp_input_read_ahead(input);
    return input;
}

gboolean mp_reading_skip(MpReading *reading, GError *damage, GError **error)
{
    if (!reading->options->keep_going || !g_error_matches(damage, MP_ERROR, MP_ERROR_MALFORMED)) {
        g_propagate_error(error, damage);
        return FALSE;
    }
    reading->profile->facts |= MP_FACT_DAMAGED;
    if (reading->damaged++ < MAX_DAMAGE_SHOWN)
        mp_warn(reading->profile->warnings, "damaged", "%s; skipped", damage->message);
    g_error_free(damage);
    return TRUE;
}

void mp_reading_warn_if_cut(MpReading *reading)
{
    if (reading->input->lacked_newline) {
        mp_warn(reading->profile->warnings, "cut-short",
                "%s:%zu: the last line has no newline, so the file may have been cut short",
                reading->input->path, reading->input->line);
    }
}

gboolean mp_reading_finish(MpReading *reading, GError *failure, GError **error)
{
    const MpSource *source = reading->input->source;
    gboolean at_end =
        mp_source_buffered(source).len == 0 || reading->input->error != NULL ||
        memchr(source->buffer + source->start, '\n', source->end - source->start) == NULL;
    GError *early_end = NULL;

    if (failure != NULL && (!at_end || mp_input_check(reading->input, NULL))) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    if (!mp_input_check(reading->input, &early_end)) {
        if (failure != NULL) {
            g_error_free(failure);
            g_propagate_error(error, early_end);
            return FALSE;
        }
        reading->profile->facts |= MP_FACT_CUT;
        if (!mp_reading_skip(reading, early_end, error))
            return FALSE;
    }
    if (reading->damaged > MAX_DAMAGE_SHOWN) {
        mp_warn(reading->profile->warnings, "damaged", "%s: %zu damaged parts were skipped in all",
                reading->input->path, reading->damaged);
    }
    return TRUE;
}
