/*
 * A process may hold several copies of the library: the static one in the program or in plugins,
 * and the shared one. Only the first that was loaded records, and the others call it.
 */
#pragma once
#include "mprec-tree.h"

/* What one copy offers to the others. A change to this needs a new RECORDER_VERSION. */
typedef struct {
    void (*enter_function)(void *function, void *call_site, uintptr_t stack, const void *code);
    void (*leave_function)(void *function, void *call_site, uintptr_t stack, const void *code);
    mprofc_scope (*enter_site)(const Names *site, void *frame, void *call_site, uintptr_t stack,
                               const void *code);
    mprofc_scope (*begin)(const Names *names, uintptr_t stack);
    void (*end)(mprofc_scope scope, uintptr_t stack);
    void (*work)(uint64_t amount, const char *unit, uintptr_t stack);
    void (*count)(const char *metric, uint64_t amount, uintptr_t stack);
    void (*count_allocation)(size_t size, uintptr_t stack);
    void (*set_recording)(mprofc_threads threads, bool is_on);
    void (*reset)(void);
    int (*write)(const char *path);
} Recorder;

#define RECORDER_VERSION "1"

/*
 * Lets other copies find @recorder, a Recorder that is not static. An ELF note does that even in a
 * program that exports no symbols.
 */
#define MPREC_PUBLISH(recorder)                                                                    \
    __asm__(".pushsection .note.mprofc, \"a\", %note\n"                                            \
            ".balign 4\n"                                                                          \
            ".long 8, 4, 1\n"                                                                      \
            ".asciz \"mprofc" RECORDER_VERSION "\"\n"                                              \
            ".long " #recorder " - .\n"                                                            \
            ".popsection")

/* Returns the recorder of the first copy, or NULL. */
const Recorder *mprec_copies_find_first(void);

/* Keeps this copy loaded, since signal handlers and other copies refer to it. */
void mprec_copies_pin(void);
