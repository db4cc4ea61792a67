#include "cli/mp-row-options.h"

#include "base/mp-error.h"
#include "view/mp-report.h"

gboolean mp_option_sort(gpointer field, const char *value, GError **error)
{
    for (MpSortKey key = MP_SORT_SELF; key <= MP_SORT_NAME; key++) {
        *(MpSortKey *)field = key;
        if (strcmp(value, mp_sort_key_name(key)) == 0)
            return TRUE;
    }
    return mp_fail(error, MP_ERROR_USAGE, "expected self, inclusive, calls or name, found \"%s\"",
                   value);
}
