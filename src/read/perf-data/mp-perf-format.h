/*
 * The numbers of perf.data. They are the same on every machine, and a recording may be newer than
 * this machine's <linux/perf_event.h>. The sources are that header and perf.data-file-format.txt.
 */
#pragma once
#include <glib.h>

typedef enum {
    MP_PERF_MMAP = 1,
    MP_PERF_LOST = 2,
    MP_PERF_COMM = 3,
    MP_PERF_FORK = 7,
    MP_PERF_SAMPLE = 9,
    MP_PERF_MMAP2 = 10,
    MP_PERF_LOST_SAMPLES = 13,
    MP_PERF_KSYMBOL = 17,
    MP_PERF_CALLCHAIN_DEFERRED = 22,
    MP_PERF_LAST_KERNEL_TYPE = MP_PERF_CALLCHAIN_DEFERRED,

    /* Written by perf, and not by the kernel. */
    MP_PERF_HEADER_ATTR = 64,
    MP_PERF_HEADER_TRACING_DATA = 66,
    MP_PERF_HEADER_BUILD_ID = 67,
    MP_PERF_AUXTRACE = 71,
    MP_PERF_EVENT_UPDATE = 78,
    MP_PERF_HEADER_FEATURE = 80,
    MP_PERF_COMPRESSED = 81,
    MP_PERF_COMPRESSED2 = 83,
    MP_PERF_LAST_TOOL_TYPE = 86,
    MP_PERF_TYPE_END = 128, /* leaves room for the types of later versions */
} MpPerfRecordType;

/* A record's `misc` field. The high bits mean one thing in each type of record. */
enum {
    MP_PERF_MODE_MASK = 7,
    MP_PERF_MODE_KERNEL = 1,
    MP_PERF_MODE_USER = 2,
    MP_PERF_MISC_MMAP_DATA = 1 << 13,
    MP_PERF_MISC_COMM_EXEC = 1 << 13,
    MP_PERF_MISC_FORK_EXEC = 1 << 13,
    MP_PERF_MISC_MMAP_BUILD_ID = 1 << 14,
    MP_PERF_MISC_BUILD_ID_SIZE = 1 << 15,
    MP_PERF_MISC_LOST_BY_FILTER = 1 << 15,
};

/* The fields that an event's samples have. */
enum {
    MP_PERF_HAS_IP = 1 << 0,
    MP_PERF_HAS_TID = 1 << 1,
    MP_PERF_HAS_TIME = 1 << 2,
    MP_PERF_HAS_ADDR = 1 << 3,
    MP_PERF_HAS_READ = 1 << 4,
    MP_PERF_HAS_CALLCHAIN = 1 << 5,
    MP_PERF_HAS_ID = 1 << 6,
    MP_PERF_HAS_CPU = 1 << 7,
    MP_PERF_HAS_PERIOD = 1 << 8,
    MP_PERF_HAS_STREAM_ID = 1 << 9,
    MP_PERF_HAS_RAW = 1 << 10,
    MP_PERF_HAS_BRANCH_STACK = 1 << 11,
    MP_PERF_HAS_REGS_USER = 1 << 12,
    MP_PERF_HAS_STACK_USER = 1 << 13,
    MP_PERF_HAS_IDENTIFIER = 1 << 16,
    MP_PERF_PARSED_FIELDS = (2 * MP_PERF_HAS_STACK_USER - 1) | MP_PERF_HAS_IDENTIFIER,
};

/* The fields that come with the counters of MP_PERF_HAS_READ. */
enum {
    MP_PERF_READ_TIME_ENABLED = 1 << 0,
    MP_PERF_READ_TIME_RUNNING = 1 << 1,
    MP_PERF_READ_ID = 1 << 2,
    MP_PERF_READ_GROUP = 1 << 3,
    MP_PERF_READ_LOST = 1 << 4,
};

enum {
    MP_PERF_BRANCH_CALL_STACK = 1 << 11,
    MP_PERF_BRANCH_HW_INDEX = 1 << 17,
    MP_PERF_BRANCH_COUNTERS = 1 << 19,
    MP_PERF_BRANCH_BYTES = 24,
};

enum {
    MP_PERF_REGS_NONE,
    MP_PERF_REGS_32,
    MP_PERF_REGS_64,
};

/* Values in a call chain that say whose addresses follow. */
#define MP_PERF_CONTEXT_KERNEL ((guint64)-128)
#define MP_PERF_CONTEXT_USER ((guint64)-512)
#define MP_PERF_CONTEXT_USER_DEFERRED ((guint64)-640)
#define MP_PERF_CONTEXT_LOWEST ((guint64)-4095)

typedef enum {
    MP_PERF_FEATURE_BUILD_ID = 2,
    MP_PERF_FEATURE_HOSTNAME = 3,
    MP_PERF_FEATURE_OSRELEASE = 4,
    MP_PERF_FEATURE_ARCH = 6,
    MP_PERF_FEATURE_CMDLINE = 11,
    MP_PERF_FEATURE_EVENT_DESC = 12,
    MP_PERF_FEATURE_DIR_FORMAT = 24,
    MP_PERF_FEATURE_CLOCK_DATA = 29,
} MpPerfFeature;

#define MP_PERF_KERNEL_NAME "[kernel.kallsyms]"
