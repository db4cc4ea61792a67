/* What the log scanner asks of a grammar, and what grammars share. A new one is one module. */
#pragma once
#include "read/mp-reader.h"

/* The place in the profiled source that a cost belongs to. */
typedef struct {
    const char *file; /* interned; NULL if the place is unknown, or not needed */
    guint32 line;
} MpLogSource;

/* A log being scanned. */
typedef struct {
    MpReading *reading;
    MpProfile *profile;
    gsize count;     /* of lines so far that were not blank, the current one included */
    MpText previous; /* the last such line before the current one */
    GError *error;   /* once set, the scan stops */

    /* A static message, for the error if the log turns out to have no profile. */
    const char *hint;
    gsize hint_line;

    /* Private. */
    GPtrArray *producers;
    gboolean damaged;
} MpLog;

typedef struct {
    const char *name;     /* for --input-format */
    const char *expected; /* what its profiles look like, to follow "expected" */
    gpointer (*start)(MpLog *log);

    /*
     * Looks at a line that no grammar before it took, and returns whether it takes it. The line is
     * not empty, and has no colour codes and no white space at its end. Nearly all lines are
     * other programs' output, so they must be rejected within a few bytes.
     */
    gboolean (*take)(gpointer state, MpText line);

    void (*finish)(gpointer state); /* at the end of the log, unless the scan has failed */
    GDestroyNotify free;
} MpLogGrammar;

extern const MpLogGrammar mp_lean_grammar;
extern const MpLogGrammar mp_polyml_grammar;
extern const MpLogGrammar mp_jittor_grammar;
extern const MpLogGrammar mp_cbqn_grammar;

/* The number of the current line. */
static inline gsize mp_log_line(const MpLog *log)
{
    return log->reading->input->line;
}

static inline MpPosition mp_log_position(const MpLog *log, gsize line)
{
    return (MpPosition){ .path = log->reading->input->path, .line = line };
}

/* Replaces what @buffer holds with @text, and returns the copy. */
static inline MpText mp_log_copy(GString *buffer, MpText text)
{
    return mp_string_text(mp_append_text(g_string_truncate(buffer, 0), text));
}

/*
 * Finds or adds the metric that @like describes, and notes that the log holds a profile by
 * @producer, a static string. If another unit has taken the name, the unit is added to it.
 */
MpMetric *mp_log_metric(MpLog *log, const char *producer, const MpMetric *like);

/* mp_log_metric for `time`: flat wall time. */
MpMetric *mp_log_time_metric(MpLog *log, const char *producer);

/* Finds or adds a function. @category may be empty. */
MpFunctionId mp_log_function(MpLog *log, const MpFunctionKey *key, MpText category);

/* Reports damage at @line. Under --keep-going the scan goes on, so the grammar must recover. */
void mp_log_damage(MpLog *log, gsize line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* mp_log_damage at the current line, with the message of mp_fail_expected. */
void mp_log_expected(MpLog *log, const char *expected, MpText found);

/* Stops the scan with an overflow unless @fits, the result of an addition. */
void mp_log_check_overflow(MpLog *log, gboolean fits);

/*
 * Parses "12", "0.0905" or "1e+03" times 10^@scale, rounded. Whole numbers keep the printed digits
 * exact, and strtod would take longer than all the rest of a line.
 */
gboolean mp_log_parse_decimal(MpText text, int scale, gint64 *out_value);

/*
 * Takes what follows the last space of @rest, and drops that one space; empty if there is none.
 * mp_text_take_last_word would also take a lone word, and the blanks that end a name.
 */
MpText mp_log_take_last_word(MpText *rest);

/* @total * @part / @whole, rounded, for 0 <= @part <= @whole. It is @total when they are equal. */
gint64 mp_log_share(gint64 total, gint64 part, gint64 whole);
