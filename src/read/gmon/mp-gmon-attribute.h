/* The second step in reading a gmon.out: from addresses to functions. */
#pragma once
#include "model/mp-gmon.h"
#include "read/mp-reader.h"
#include "symbols/mp-program.h"

typedef struct {
    MpReading *reading;
    const MpGmon *gmon;
    MpProgram *program;
    MpFunctionId *functions; /* by extent: one more than its function, or 0 until it has one */
} MpGmonAttribution;

/*
 * In a list of symbols without sizes, a function that is missing seems part of the one before it.
 * Returns: (transfer full) (nullable): @program with those that the calls reveal, if there are any.
 */
MpProgram *mp_gmon_add_missing_functions(MpReading *reading, const MpGmon *gmon,
                                         const MpProgram *program);

/* The function of the extent at @index, which is added to the profile when first asked for. */
MpFunctionId mp_gmon_function(MpGmonAttribution *attribution, guint32 index);

/* Adds the profile's metric, with the cost of every sample. */
gboolean mp_gmon_attribute_samples(MpGmonAttribution *attribution, GError **error);

gboolean mp_gmon_attribute_calls(MpGmonAttribution *attribution, GError **error);
