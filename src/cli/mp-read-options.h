/* The options that say how to read the input, which every command takes. */
#pragma once
#include "cli/mp-options.h"
#include "read/mp-reader.h"

extern const MpOption mp_read_options[]; /* for an MpReadOptions; all but --metric */

/* Fails unless @name, the value of --metric, is NULL or a metric of @profile, and says why. */
gboolean mp_check_metric_option(const MpProfile *profile, const char *name, GError **error);
