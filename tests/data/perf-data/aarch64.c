/*
 * Samples itself, and writes a recording as `perf record -o -` would: one sample for DWARF
 * unwinding and one with frame pointers. The files in aarch64/ and aarch64_be/ were made with ARCH
 * set to each:
 *
 *   clang --target=$ARCH-linux-gnu -O2 -g -fdebug-compilation-dir=. -mbranch-protection=pac-ret \
 *       -ffreestanding -fasynchronous-unwind-tables -nostdlib -static -fuse-ld=lld \
 *       -Wl,--eh-frame-hdr -I/usr/include/x86_64-linux-gnu -o $ARCH/workload aarch64.c
 *   qemu-$ARCH -cpu max $ARCH/workload >$ARCH/perf.data
 */
#include <linux/perf_event.h>

#define NOINLINE __attribute__((noinline))

static __u64 fp, lr, sp, pc, stack[64], chain[16], depth;
static volatile int sink;

static void put(const void *bytes, __u64 size)
{
    register __u64 x0 __asm__("x0") = 1, x1 __asm__("x1") = (__u64)bytes, x2 __asm__("x2") = size;
    register __u64 x8 __asm__("x8") = 64;

    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x8) : "memory");
}

#define PUT(type, ...) put((type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))
#define HEADER(type, size)                                                                         \
    PUT(struct perf_event_header, { type, PERF_RECORD_MISC_USER, 8 + (size) })

static NOINLINE void leaf(void)
{
    __asm__ volatile("mov %0, x29; mov %1, x30; mov %2, sp; adr %3, ."
                     : "=&r"(fp), "=&r"(lr), "=&r"(sp), "=&r"(pc));
    for (int i = 0; i < 64; i++)
        stack[i] = ((volatile __u64 *)sp)[i];
    for (const __u64 *frame = (const __u64 *)fp; frame != 0; frame = (const __u64 *)frame[0])
        chain[depth++] = frame[1] & 0xffffffffffff;
}

static inline __attribute__((always_inline)) void inlined(void)
{
    leaf();
    sink++;
}

static NOINLINE void descend(int levels)
{
    volatile char room[levels + 1];

    room[0] = 0;
    levels > 0 ? descend(levels - 1) : inlined();
    sink += room[0];
}

#define FIELDS                                                                                     \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |                \
     PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER)

static const struct perf_event_attr ATTRS[] = {
    { PERF_TYPE_SOFTWARE, sizeof *ATTRS, PERF_COUNT_SW_CPU_CLOCK, .sample_period = 1000,
      .sample_type = FIELDS | PERF_SAMPLE_STACK_USER, .sample_id_all = 1,
      .sample_regs_user = 15ULL << 29 },
    { PERF_TYPE_SOFTWARE, sizeof *ATTRS, PERF_COUNT_SW_TASK_CLOCK, .sample_period = 1000,
      .sample_type = FIELDS, .sample_id_all = 1, .sample_regs_user = 1ULL << 30 },
};

/* The mapping is written after the samples, so they are named only if the times are understood. */
static NOINLINE void write_recording(void)
{
    extern const char __ehdr_start[], etext[];

    PUT(__u64, 0x32454c4946524550, 16);
    for (__u64 i = 0; i < 2; i++) {
        HEADER(64, sizeof *ATTRS + 8);
        put(&ATTRS[i], sizeof *ATTRS);
        PUT(__u64, 1 + i);
    }
    HEADER(80, 24);
    PUT(__u64, 6);
    PUT(__u32, 12);
    put("aarch64\0\0\0\0", 12);

    HEADER(PERF_RECORD_SAMPLE, 12 * 8 + sizeof stack);
    PUT(__u64, 1, pc, 7ULL << 32 | 7, 20, 0, PERF_SAMPLE_REGS_ABI_64, fp, lr, sp, pc, sizeof stack);
    put(stack, sizeof stack);
    PUT(__u64, sizeof stack);

    HEADER(PERF_RECORD_SAMPLE, (9 + depth) * 8);
    PUT(__u64, 2, pc, 7ULL << 32 | 7, 30, 2 + depth, PERF_CONTEXT_USER, pc);
    put(chain, depth * 8);
    PUT(__u64, PERF_SAMPLE_REGS_ABI_64, lr);

    /* lld loads the code 64 KiB above its place in the file. */
    HEADER(PERF_RECORD_MMAP, 9 * 8);
    PUT(__u64, 7ULL << 32 | 7, (__u64)__ehdr_start + 0x10000, (__u64)(etext - __ehdr_start), 0);
    put("/workload\0\0\0\0\0\0", 16);
    PUT(__u64, 7ULL << 32 | 7, 10, 1);
}

NOINLINE void main(void)
{
    descend(2 + sink);
    write_recording();
}

__asm__(".globl _start; .type _start, %function; _start: .cfi_startproc; .cfi_undefined x30\n"
        "sub sp, sp, 512; mov x29, 0; bl main; mov x0, 0; mov x8, 93; svc 0\n"
        ".cfi_endproc; .size _start, . - _start");
