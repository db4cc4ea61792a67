/* A family is the functions of two builds that go by one name, and so may be the same function. */
#pragma once
#include "model/mp-normal-name.h"
#include "model/mp-profile.h"

typedef struct {
    MpFunctionId function;
    guint32 previous; /* the member before it in its family, or MP_NONE */
    guint build;      /* 0 or 1 */
    MpNormalName normal;
} MpMember;

/*
 * Appends to @members each function that one of the @builds says something of. Either may be NULL.
 * The members of build 0 come first.
 * Returns: (transfer full): guint32: for each family, its last member, or MP_NONE if it has none.
 */
GArray *mp_list_families(const MpProfile *const builds[2], GArray *members);
