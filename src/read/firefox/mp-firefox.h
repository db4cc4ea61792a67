/*
 * The Firefox Profiler's processed format. It has tables of parallel arrays: a sample names a
 * stack, a stack its parent and a frame, a frame a function, and a function a string. Old versions
 * keep all tables in each thread; newer ones share the strings, or all but the samples.
 */
#pragma once
#include "read/mp-sample.h"
#include "symbols/symbolizer/mp-symbolizer.h"

/* Each table's first column is one that every version has. */
typedef enum {
    MP_FIREFOX_SAMPLE_STACK,
    MP_FIREFOX_SAMPLE_WEIGHT,
    MP_FIREFOX_SAMPLE_TIME,
    MP_FIREFOX_STACK_FRAME,
    MP_FIREFOX_STACK_PREFIX,
    MP_FIREFOX_FRAME_FUNCTION,
    MP_FIREFOX_FRAME_FLAGS,
    MP_FIREFOX_FRAME_LINE,
    MP_FIREFOX_FRAME_ADDRESS,
    MP_FIREFOX_FRAME_LIBRARY,
    MP_FIREFOX_FUNCTION_NAME,
    MP_FIREFOX_FUNCTION_FLAGS,
    MP_FIREFOX_FUNCTION_FILE,
    MP_FIREFOX_FUNCTION_SOURCE,
    MP_FIREFOX_FUNCTION_RESOURCE,
    MP_FIREFOX_FUNCTION_LINE,
    MP_FIREFOX_FUNCTION_COLUMN,
    MP_FIREFOX_RESOURCE_LIBRARY,
    MP_FIREFOX_SOURCE_FILE,
    MP_FIREFOX_STRINGS,
    MP_FIREFOX_N_COLUMNS
} MpFirefoxColumn;

/* A thread, or the shared tables. */
typedef struct {
    GArray *columns[MP_FIREFOX_N_COLUMNS]; /* NULL if it lacks one */
    double lengths[MP_FIREFOX_N_COLUMNS];  /* as a table states it, for its first column; or 0 */
    const char *name, *pid, *tid, *weight_type; /* pooled, or NULL */
    double first_time, last_time;               /* milliseconds, like all times here; or NAN */
    gboolean is_main;
    guint32 number; /* MP_NONE for the shared tables */
    MpPosition end;
    MpFrame *frames; /* by stack, once they are resolved */
} MpFirefoxThread;

/* Strings are pooled, or NULL. */
typedef struct {
    const char *path, *name, *code_id;
} MpFirefoxLibrary;

typedef struct {
    MpReading *reading;
    MpSampleBuilder builder;
    const char *product; /* pooled, or NULL */
    double start_time;
    gboolean is_symbolicated;
    GArray *libraries; /* MpFirefoxLibrary */
    GArray *threads;   /* MpFirefoxThread */
    MpFirefoxThread shared;
    MpSymbolizer *symbolizer; /* NULL until it is needed */

    /* A writer's own rules may set these. */
    MpClock clock;
    const char *module; /* the file of every function, or NULL */
} MpFirefox;

static inline MpFirefoxThread *mp_firefox_thread(const MpFirefox *file, guint index)
{
    return &g_array_index(file->threads, MpFirefoxThread, index);
}

static inline guint mp_firefox_length(const MpFirefoxThread *thread, MpFirefoxColumn column)
{
    return thread->columns[column] != NULL ? thread->columns[column]->len : 0;
}

static inline guint32 mp_firefox_index(const MpFirefoxThread *thread, MpFirefoxColumn column,
                                       guint row)
{
    return g_array_index(thread->columns[column], guint32, row);
}

static inline double mp_firefox_weight(const MpFirefoxThread *thread, guint sample)
{
    const GArray *weights = thread->columns[MP_FIREFOX_SAMPLE_WEIGHT];

    return weights != NULL ? g_array_index(weights, double, sample) : 1;
}

/* Whose stacks the samples of @thread name. */
static inline MpFirefoxThread *mp_firefox_tables(MpFirefox *file, MpFirefoxThread *thread)
{
    return thread->columns[MP_FIREFOX_STACK_FRAME] == NULL &&
                   file->shared.columns[MP_FIREFOX_STACK_FRAME] != NULL
               ? &file->shared
               : thread;
}

/* Fills @file from its reading's input. */
gboolean mp_firefox_parse(MpFirefox *file, GError **error);
void mp_firefox_thread_clear(gpointer thread);

/* Checks every index, and names the frames. A thread that --keep-going skips loses its samples. */
gboolean mp_firefox_resolve(MpFirefox *file, GError **error);

/* Adds a metric that is described as @like is. Each sample costs its weight times @factor. */
gboolean mp_firefox_add_samples(MpFirefox *file, const MpMetric *like, double factor,
                                GError **error);

/* The steps after parsing, for a file that Lean wrote. */
gboolean mp_firefox_read_lean(MpFirefox *file, GError **error);
