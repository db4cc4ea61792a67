/* The field numbers of pprof's profile.proto, for its reader and its writer. */
#pragma once

typedef enum {
    MP_WIRE_VARINT = 0,
    MP_WIRE_FIXED64 = 1,
    MP_WIRE_BYTES = 2,
    MP_WIRE_FIXED32 = 5,
} MpWireType;

enum {
    MP_PPROF_SAMPLE_TYPE = 1,
    MP_PPROF_SAMPLE,
    MP_PPROF_MAPPING,
    MP_PPROF_LOCATION,
    MP_PPROF_FUNCTION,
    MP_PPROF_STRING,
    MP_PPROF_DROP_FRAMES,
    MP_PPROF_KEEP_FRAMES,
    MP_PPROF_TIME,
    MP_PPROF_DURATION,
    MP_PPROF_PERIOD_TYPE,
    MP_PPROF_PERIOD,
    MP_PPROF_COMMENT,
    MP_PPROF_DEFAULT_SAMPLE_TYPE,
};

/*
 * Comments for what the format has no field for. pprof keeps them, and hides those with a "#".
 * A metric's is "KIND PERIOD NAME". A guessed KIND ends in "?", and "~MEAN" in place of PERIOD is
 * the mean weight of a sample. A fact and the mangling have their names in prog.prof.
 */
#define MP_PPROF_METRIC_COMMENT "#mprofc metric "
#define MP_PPROF_FACT_COMMENT "#mprofc fact "
#define MP_PPROF_MANGLING_COMMENT "#mprofc mangling "
#define MP_PPROF_INFERRED_COMMENT "#mprofc inferred stacks"

/* Of a mapping, a location or a function. It is never 0. */
#define MP_PPROF_ID 1

enum {
    MP_PPROF_TYPE_NAME = 1,
    MP_PPROF_TYPE_UNIT
};

enum {
    MP_PPROF_SAMPLE_LOCATION = 1,
    MP_PPROF_SAMPLE_VALUE,
    MP_PPROF_SAMPLE_LABEL
};

enum {
    MP_PPROF_LABEL_KEY = 1,
    MP_PPROF_LABEL_TEXT,
    MP_PPROF_LABEL_NUMBER,
    MP_PPROF_LABEL_UNIT
};

enum {
    MP_PPROF_MAPPING_FILE = 5,
    MP_PPROF_MAPPING_HAS_FUNCTIONS = 7
};

enum {
    MP_PPROF_LOCATION_MAPPING = 2,
    MP_PPROF_LOCATION_LINE = 4
};

enum {
    MP_PPROF_LINE_FUNCTION = 1,
    MP_PPROF_LINE_NUMBER
};

enum {
    MP_PPROF_FUNCTION_NAME = 2,
    MP_PPROF_FUNCTION_SYSTEM_NAME,
    MP_PPROF_FUNCTION_FILE
};
