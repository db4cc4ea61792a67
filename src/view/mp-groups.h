/* Self cost summed over categories, objects or threads. */
#pragma once
#include "view/mp-report.h"

typedef enum {
    MP_GROUP_BY_CATEGORY,
    MP_GROUP_BY_OBJECT,
    MP_GROUP_BY_THREAD,
} MpGroupKind;

typedef struct {
    char *name; /* NULL for the cost that is in none */
    gint64 self;
    gint64 functions; /* MP_UNKNOWN for a thread */
} MpGroup;

/* Returns: (transfer full): MpGroup items, hottest first; none if no group has a name. */
GArray *mp_report_groups(const MpReport *report, MpGroupKind kind);

/* Appends the short name of @object, a path: "libc.so.6", "[kernel]" or "ext4.ko [kernel]". */
void mp_append_object_name(GString *out, const char *object);
