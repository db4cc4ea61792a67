#include "cli/mp-row-options.h"

#include "base/mp-error.h"
#include "view/mp-report.h"

gboolean mp_option_sort(gpointer field, const char *value, GError **error)
{
    static const char *const KEYS[] = { [MP_SORT_SELF] = "self",
                                        [MP_SORT_INCLUSIVE] = "inclusive",
                                        [MP_SORT_CALLS] = "calls",
                                        [MP_SORT_NAME] = "name" };

    for (MpSortKey key = MP_SORT_SELF; key <= MP_SORT_NAME; key++) {
        *(MpSortKey *)field = key;
        if (strcmp(value, KEYS[key]) == 0)
            return TRUE;
    }
    return mp_fail(error, MP_ERROR_USAGE, "expected self, inclusive, calls or name, found \"%s\"",
                   value);
}
