/*
 * What is known about a profile besides its figures. Code decides by these, never by a warning or
 * a description, which are for people. A sum has the facts of all its parts.
 */
#pragma once
#include "base/mp-text.h"

typedef enum {
    MP_FACT_DAMAGED = 1 << 0,           /* --keep-going skipped a part of the input */
    MP_FACT_CUT = 1 << 1,               /* the input is known to end early */
    MP_FACT_CRASHED = 1 << 2,           /* the program crashed, or was killed, before its end */
    MP_FACT_MISSING_PROCESSES = 1 << 3, /* what some processes did is not known */
    MP_FACT_REPLAYED = 1 << 4,          /* a build only printed its cached results again */
    MP_FACT_METRIC_DROPPED = 1 << 5,    /* a sum left out a metric that some part lacked */
    MP_FACT_FILES_ARE_MODULES = 1 << 6, /* each file was built alone, so a run may skip some */
    MP_FACT_LOST_SAMPLES = 1 << 7,      /* so many that the total is too low */
    MP_FACT_ITEMS_ONLY = 1 << 8,        /* it has the costs over a threshold, and no total */
    MP_FACT_SKIPS_CALLERS = 1 << 9,     /* a stack may lack the caller of a leaf or a tail call */
} MpFacts;

#define MP_N_FACTS 10

/* The name of one fact in prog.prof. */
const char *mp_fact_name(MpFacts fact);

/* The fact called @name, or 0. */
MpFacts mp_fact_parse(MpText name);

/* The kinds of filter that a profile has been through. */
typedef enum {
    MP_FILTER_FOCUS = 1 << 0,
    MP_FILTER_IGNORE = 1 << 1,
    MP_FILTER_HIDE = 1 << 2,
    MP_FILTER_WHERE = 1 << 3,
    MP_FILTER_GROUP_BY = 1 << 4,
    MP_FILTER_OVERHEAD = 1 << 5,
    MP_FILTER_ROOT = 1 << 6,
    MP_FILTER_LEAF = 1 << 7,
    MP_FILTER_COLLAPSE_RECURSION = 1 << 8,
    MP_FILTER_RENAME = 1 << 9,
    MP_FILTER_TIME = 1 << 10,
} MpFilterKind;

/* The option that stands for one kind, such as "--focus". */
const char *mp_filter_option(MpFilterKind kind);

/* The kind that @option stands for, or 0. */
MpFilterKind mp_filter_parse(MpText option);

typedef enum {
    MP_CLOCK_NONE, /* the times are unknown */
    MP_CLOCK_WALL, /* since 1970, in UTC */
    MP_CLOCK_BOOT, /* since the machine started, as in perf's text */
} MpClock;

/*
 * When and how the runs were recorded, as the recording itself says: a file's date is no evidence.
 * Strings are pooled, or NULL. A sum keeps the whole span of time, and the strings that agree.
 */
typedef struct {
    MpClock clock;
    gint64 start, end;  /* nanoseconds */
    const char *run_id; /* the same for all processes of one run */
    const char *command;
    const char *commit;
    const char *machine;
    const char *profiler; /* as --with names it, if --run made the run */
} MpOrigin;
