/* What reshapes a profile between summing and analysis: overhead, names, filters, groups. */
#pragma once
#include "model/mp-profile.h"

/* All zero changes nothing but to take off the overhead that a profile itself records. */
typedef struct {
    GPtrArray *focus, *ignore, *hide, *root, *leaf; /* patterns; or NULL */
    GPtrArray *where;                               /* "LABEL=PATTERN"; or NULL */
    GPtrArray *rename;                              /* "s/RE/TEXT/"; or NULL */
    const char *group_by;                           /* or NULL */
    const char *overhead;                           /* a time for each call, as typed; or NULL */
    gboolean collapse_recursion;
    gboolean keeps_overhead; /* the profile is being saved, so its own stays in */
    gboolean no_demangle;    /* patterns match symbols alone */
} MpTransformOptions;

/*
 * Leaves the sealed @profile intact. Sets @out_result to a new sealed profile that shares nothing
 * with it and lists the options in its filters; or to NULL if there is nothing to do.
 */
gboolean mp_transform_new(const MpProfile *profile, const MpTransformOptions *options,
                          MpProfile **out_result, GError **error);

/* For a caller with no more use for the original. Pointers into @profile become invalid. */
gboolean mp_transform(MpProfile *profile, const MpTransformOptions *options, GError **error);
