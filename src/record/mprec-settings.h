/* What the environment asks for. It is read once, before anything is recorded. */
#pragma once
#include "mprec-clock.h"

#include <limits.h>

/* The metrics that are built in. The clocks come first, in the order of Clock. */
typedef enum {
    METRIC_TIME = WALL_CLOCK,
    METRIC_CPU_TIME = CPU_CLOCK,
    METRIC_ALLOCATED_BYTES,
    METRIC_ALLOCATIONS,
    N_METRICS,
} Metric;

extern const char *const mprec_metric_names[N_METRICS];

typedef struct {
    bool measures[N_METRICS];
    Metric default_metric;
    bool starts;
    bool handles_signals;      /* those that end the process */
    int write_signal;          /* or 0 */
    int write_period;          /* in milliseconds, or 0 */
    char run_id[65];           /* or empty */
    size_t max_contexts;       /* for each thread */
    char error[256];           /* the first error in the settings, or empty */
    char folder[PATH_MAX];     /* the working folder at the start, or empty */
    char output[PATH_MAX + 1]; /* empty for none; one that was cut to fit is too long to open */
} Settings;

extern MPREC_HIDDEN Settings mprec_settings;

void mprec_settings_read(void);
