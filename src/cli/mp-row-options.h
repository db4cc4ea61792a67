/* The options that choose and order rows. */
#pragma once
#include "cli/mp-options.h"

/* Applies --sort to an MpSortKey. */
gboolean mp_option_sort(gpointer field, const char *value, GError **error);
