/* Self cost summed over categories, objects or threads. */
#pragma once
#include "view/mp-report.h"

typedef enum {
    MP_GROUP_BY_CATEGORY,
    MP_GROUP_BY_OBJECT,
    MP_GROUP_BY_THREAD,
} MpGroupKind;

typedef struct {
    char *name;      /* NULL for the cost that is in none */
    char *condition; /* for a thread with a name: the value of --where that keeps it alone */
    gint64 self;
    gint64 functions; /* MP_UNKNOWN for a thread */
} MpGroup;

/* Returns: (transfer full): MpGroup items, hottest first; none if no group has a name. */
GArray *mp_report_groups(const MpReport *report, MpGroupKind kind);

/* Likewise for the threads of any profile. */
GArray *mp_profile_threads(const MpProfile *profile, const MpMetric *metric);

gboolean mp_report_has_several_objects(const MpReport *report);

/* Appends the short name of @object, a path: "libc.so.6", "[kernel]" or "ext4.ko [kernel]". */
void mp_append_object_name(GString *out, const char *object);
