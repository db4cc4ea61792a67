/* Medians and other quantiles in linear time, by Hoare's selection. These reorder the values. */
#pragma once
#include <glib.h>

/* The value that would be at the index @rank if @values were sorted. */
double mp_select(double *values, guint count, guint rank);

/* The value that @fraction of @values lie below; 0 if there are none. */
double mp_quantile(double *values, guint count, double fraction);

/* Likewise, for an array of doubles. */
static inline double mp_array_quantile(GArray *values, double fraction)
{
    return mp_quantile((double *)values->data, values->len, fraction);
}
