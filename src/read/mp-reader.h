/* What a reader is given, and what it must do. A new format is one module and one table row. */
#pragma once
#include "analyze/filter/mp-transform.h"
#include "base/mp-input.h"
#include "model/mp-profile.h"
#include "read/mp-run.h"

typedef enum {
    MP_INLINE_DEFAULT,
    MP_INLINE_SHOW, /* inlined functions are frames of their own */
    MP_INLINE_FOLD, /* their cost goes to the function that they were inlined into */
} MpInlineMode;

/* Nanoseconds from the first sample. @end is left out, and is G_MAXINT64 if the range is open. */
typedef struct {
    const char *text; /* as it was typed; NULL if there is no range */
    gint64 start, end;
} MpTimeRange;

/* The options that only some readers can apply. It is an error to give one to any other. */
typedef enum {
    MP_SUPPORTS_TIME = 1 << 0,
    MP_SUPPORTS_INLINE = 1 << 1,
    MP_SUPPORTS_NO_INLINE = 1 << 2,
    MP_SUPPORTS_SYMFS = 1 << 3,
} MpSupport;

/* All zero is the default. Strings may be NULL. */
typedef struct {
    const char *format; /* a reader's name, in place of recognising the content */
    const char *metric; /* the one that will be reported */
    gboolean keep_going;
    const char *symbols;  /* nm's output, in place of a gmon.out's executable */
    gboolean no_verify;   /* take a gmon.out that seems to be from another build */
    gboolean needs_lines; /* costs by line will be used, so they are worth extra work */
    const MpTransformOptions
        *filters; /* that will be applied, for a reader that must prepare; or NULL */
    MpTimeRange time;
    MpInlineMode inlining;
    const char *symfs;   /* a folder that stands for "/" when objects are looked for */
    gboolean is_own_run; /* --run made the input, so the user cannot give the profiler options */

    /* What an input does not say of itself. mp-declare.c applies these, and readers need not. */
    const char *unit;
    MpAmount period;
    gboolean exact;

    guint jobs; /* threads; 0 is one for each processor */
    const MpProgress *progress;
} MpReadOptions;

static inline guint mp_read_jobs(const MpReadOptions *options)
{
    return options->jobs > 0 ? options->jobs : g_get_num_processors();
}

/* One file being read. Readers may run in parallel, so they keep no unguarded global state. */
typedef struct {
    const MpReadOptions *options;
    MpInput *input;        /* NULL for a folder */
    const char *path;      /* as it was named; NULL if the input cannot be opened again */
    const MpRunFile *file; /* its companions and its executable */
    MpProfile *profile;    /* empty at first; sealed by the caller */

    /* Private. */
    gsize damaged;
} MpReading;

struct MpReader {
    const char *name; /* for --input-format */

    /* Whether @head, from mp_input_head, is this format, damaged or not. */
    gboolean (*recognise)(MpText head);

    /*
     * Fills the profile, with one metric at least. It need not call mp_input_check: if the input
     * ended early, that is reported in place of the damage that it caused.
     */
    gboolean (*read)(MpReading *reading, GError **error);

    /*
     * Optional. Sees each file and folder that is named, and each file in a plain folder, before
     * any is read. @head is empty for a folder or a pipe. Returns TRUE for one of its own, after
     * setting the keys or companions of @file. A folder that it takes is read as a whole.
     */
    gboolean (*inspect)(MpRunFile *file, MpText head, const MpReadOptions *options);

    /*
     * Optional. Sees all @runs (MpRun) once the keys have grouped their files, and may add, remove
     * or join runs, files and companions. At least one run must be left.
     */
    gboolean (*group)(GPtrArray *runs, GError **error);

    MpSupport supports;

    /*
     * Optional, for JSON: keys that only this format has, such as "nodes[].callFrame".
     * The first key in a file that any reader lists decides, before @recognise is asked.
     */
    const char *const *json_paths;
};

#define MP_JSON_PATHS(...) .json_paths = ((const char *const[]){ __VA_ARGS__, NULL })

/* Opens @path to be read with @options. */
MpInput *mp_open_for_reading(const char *path, const MpReadOptions *options, GError **error);

/*
 * Takes @damage, an error in one part of the input. Under --keep-going an MP_ERROR_MALFORMED
 * becomes a warning, and the reader should skip that part and go on: TRUE. Else it moves to @error.
 */
gboolean mp_reading_skip(MpReading *reading, GError *damage, GError **error);

/* Of two ends for a warning, the one that the user can follow. */
static inline const char *mp_reading_advice(const MpReading *reading, const char *for_a_file,
                                            const char *for_own_run)
{
    return reading->options->is_own_run ? for_own_run : for_a_file;
}

/* For a format with no end marker, after its last line: warns if that line may have been cut. */
void mp_reading_warn_if_cut(MpReading *reading);

/*
 * Ends a reading whose reader failed with @failure, which is taken, or succeeded if that is NULL.
 * Reports an input that ended early, and under --keep-going how much was skipped.
 */
gboolean mp_reading_finish(MpReading *reading, GError *failure, GError **error);
