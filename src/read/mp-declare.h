/* --unit, --period and --exact: what the user knows of an input that it does not say. */
#pragma once
#include "read/mp-reader.h"

/* Applies them to the metric that will be reported. @profile is sealed, and stays so. */
gboolean mp_declare(MpProfile *profile, const MpReadOptions *options, GError **error);
