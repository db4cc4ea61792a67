/*
 * The library's entry points, and its start and end. They are in one file so that a program which
 * uses any of them gets all of the static library.
 */
#include "mprec-alloc.h"
#include "mprec-copies.h"
#include "mprec-hooks.h"
#include "mprec-interpose.h"
#include "mprec-output.h"
#include "mprec-run.h"
#include "mprec-session.h"
#include "mprec-signals.h"
#include "mprec-unwind.h"

#include <errno.h>

/* The host's frame is found from these functions' own, so link-time inlining must leave them be. */
#define ENTRY_POINT __attribute__((noinline, no_instrument_function))

__attribute__((used)) const Recorder mprec_own_recorder = {
    .enter_function = mprec_enter_function,
    .leave_function = mprec_leave_function,
    .enter_site = mprec_enter_site,
    .begin = mprec_begin,
    .end = mprec_end,
    .work = mprec_work,
    .count = mprec_count,
    .count_allocation = mprec_count_allocation,
    .set_recording = mprec_session_set_recording,
    .reset = mprec_session_reset,
    .write = mprec_output_write,
};
MPREC_PUBLISH(mprec_own_recorder);

static const Recorder *_Atomic first_recorder;

MPREC_RARE static const Recorder *find_recorder(void)
{
    const Recorder *found = mprec_copies_find_first();

    first_recorder = found != NULL ? found : &mprec_own_recorder;
    return first_recorder;
}

MPREC_INLINE const Recorder *recorder(void)
{
    const Recorder *known = atomic_load_explicit(&first_recorder, memory_order_relaxed);

    return MPREC_LIKELY(known != NULL) ? known : find_recorder();
}

MPREC_INLINE bool is_active(void)
{
    return __atomic_load_n(&mprofc_private_active, __ATOMIC_RELAXED);
}

/* With these two apart, the hooks save no registers. */
MPREC_RARE static void enter_elsewhere(void *function, void *call_site, uintptr_t stack,
                                       const void *code)
{
    recorder()->enter_function(function, call_site, stack, code);
}

MPREC_RARE static void leave_elsewhere(void *function, void *call_site, uintptr_t stack,
                                       const void *code)
{
    recorder()->leave_function(function, call_site, stack, code);
}

MPREC_INLINE bool is_first_copy(void)
{
    return MPREC_LIKELY(atomic_load_explicit(&first_recorder, memory_order_relaxed) ==
                        &mprec_own_recorder);
}

ENTRY_POINT void __cyg_profile_func_enter(void *function, void *call_site)
{
    if (!is_active())
        return;
    if (is_first_copy())
        mprec_enter_function(function, call_site, MPREC_HOST_STACK(), MPREC_HOST_CODE());
    else
        enter_elsewhere(function, call_site, MPREC_HOST_STACK(), MPREC_HOST_CODE());
}

ENTRY_POINT void __cyg_profile_func_exit(void *function, void *call_site)
{
    if (!is_active())
        return;
    if (is_first_copy())
        mprec_leave_function(function, call_site, MPREC_HOST_STACK(), MPREC_HOST_CODE());
    else
        leave_elsewhere(function, call_site, MPREC_HOST_STACK(), MPREC_HOST_CODE());
}

ENTRY_POINT mprofc_scope mprofc_private_enter(const Names *site, void *frame, void *return_address)
{
    return recorder()->enter_site(site, frame, return_address, MPREC_HOST_STACK(),
                                  MPREC_HOST_CODE());
}

ENTRY_POINT mprofc_scope mprofc_begin(const char *name, const char *category, const char *variant)
{
    return is_active() ? recorder()->begin(&(Names){ name, category, variant }, MPREC_HOST_STACK())
                       : 0;
}

ENTRY_POINT void mprofc_end(mprofc_scope scope)
{
    if (scope != 0 && is_active())
        recorder()->end(scope, MPREC_HOST_STACK());
}

ENTRY_POINT void mprofc_work(uint64_t amount, const char *unit)
{
    if (is_active())
        recorder()->work(amount, unit != NULL ? unit : "", MPREC_HOST_STACK());
}

ENTRY_POINT void mprofc_count(const char *metric, uint64_t amount)
{
    if (metric != NULL && metric[0] != '\0' && is_active())
        recorder()->count(metric, amount, MPREC_HOST_STACK());
}

ENTRY_POINT void mprofc_private_allocated(size_t size)
{
    /* Until the library has started this is NULL, which keeps the loader's own calls out. */
    const Recorder *known = atomic_load_explicit(&first_recorder, memory_order_relaxed);

    if (known != NULL && is_active())
        known->count_allocation(size, MPREC_HOST_STACK());
}

void mprofc_start(mprofc_threads threads)
{
    recorder()->set_recording(threads, true);
}

void mprofc_stop(mprofc_threads threads)
{
    recorder()->set_recording(threads, false);
}

void mprofc_reset(void)
{
    recorder()->reset();
}

int mprofc_write(const char *path)
{
    return recorder()->write(path);
}

/* With this priority, the host's constructors come after it and its destructors before the next. */
__attribute__((constructor(101))) static void on_load(void)
{
    uintptr_t inside = atomic_exchange(&mprec_local.inside, MPREC_INSIDE_LIBC);
    int error_number = errno;

    mprec_interpose_start();
    if (recorder() == &mprec_own_recorder) {
        mprec_session_set_up();
        mprec_copies_pin();
        mprec_run_export();
        mprec_signals_start();
    }
    errno = error_number;
    mprec_local.inside = inside;
}

__attribute__((destructor(101))) static void on_exit_of_process(void)
{
    mprec_output_save(ON_EXIT, NULL);
}
