/* What a recording says about the code that it mapped, and about the machine that it ran on. */
#pragma once
#include "base/mp-text.h"

#define MP_MAX_BUILD_ID_BYTES 20

typedef enum {
    MP_OBJECT_FILE,    /* an executable or a library */
    MP_OBJECT_VDSO,    /* the library that the kernel maps into every process */
    MP_OBJECT_JIT,     /* offsets are addresses, and the name is that of a perf-PID.map */
    MP_OBJECT_KERNEL,  /* offsets count from the symbol @anchor, or without one are addresses */
    MP_OBJECT_MODULE,  /* a module of the kernel */
    MP_OBJECT_SYMBOL,  /* one function of the same name, such as a BPF program */
    MP_OBJECT_UNNAMED, /* other code, for which there are no symbols */
    MP_OBJECT_DATA,    /* memory that is not executable */
} MpObjectKind;

/* A longer id is cut to fit, and a shorter one is followed by zeros. All zero is none. */
typedef struct {
    guint8 bytes[MP_MAX_BUILD_ID_BYTES];
    guint32 len;
} MpBuildId;

static inline MpBuildId mp_build_id(MpText bytes)
{
    MpBuildId id = { .len = (guint32)MIN(bytes.len, MP_MAX_BUILD_ID_BYTES) };

    memcpy(id.bytes, bytes.data, id.len);
    return id;
}

/* Old versions of perf do not record the length. */
static inline gboolean mp_build_id_equal(const MpBuildId *a, const MpBuildId *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

/* Numbers that the recording does not have are 0, and strings NULL. */
typedef struct {
    MpObjectKind kind;
    const char *name; /* as perf shows it: a path, "[vdso]", "[kernel.kallsyms]" */
    const char *anchor;
    MpBuildId build_id;
    guint64 inode, generation;
} MpObjectId;

typedef struct {
    const char *symfs;          /* a folder with a copy of the machine's files, or NULL */
    const char *kernel_release; /* as `uname -r` prints it, or NULL */
    gint64 end_time;            /* nanoseconds since 1970: the recording ended no later than this */
} MpRecordedMachine;
