/* Student's t distribution, which neither GLib nor the C library has. */
#pragma once
#include <glib.h>

/* More degrees of freedom than this count as this many, which errs towards caution by under 1%. */
#define MP_MAX_DF 400

/* Set @alpha, and leave the rest zero. */
typedef struct {
    double alpha; /* above 0 and below a half */

    /* Private. */
    double known[MP_MAX_DF + 1];
} MpCritical;

/*
 * The value that t exceeds with the probability alpha. @df is rounded down, to no less than 1;
 * INFINITY gives the normal distribution.
 */
double mp_critical_value(MpCritical *critical, double df);
