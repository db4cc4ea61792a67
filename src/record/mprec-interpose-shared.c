/*
 * Wrappers that only the shared library has. Linked into a program, they would keep the linker from
 * taking the real functions out of a static libc or libstdc++. So each has a symbol version that is
 * not the default: the linker does not see it, but the dynamic loader does. See mprec-versions.map.
 */
#include "mprec-hooks.h"
#include "mprec-interpose.h"
#include "mprec-unwind.h"

#include <dlfcn.h>
#include <ucontext.h>

#if __has_attribute(symver)
#define VERSIONED(function, name)                                                                  \
    MPREC_EXPORT __attribute__((symver(name), noinline)) extern __typeof__(function) function
#else
#define VERSIONED(function, name) __asm__(".symver " #function ", " name)
#endif

MPREC_EXPORT void *mprec_wrap_begin_catch(void *exception);
VERSIONED(mprec_wrap_begin_catch, "__cxa_begin_catch@CXXABI_1.3");

/* A plugin of a C program has the C++ library to itself, where RTLD_NEXT does not look. */
static void *find_begin_catch(const void *caller)
{
    void *function = dlsym(RTLD_NEXT, "__cxa_begin_catch");
    Dl_info info;

    if (function != NULL || dladdr(caller, &info) == 0)
        return function;

    void *plugin = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    function = dlsym(plugin, "__cxa_begin_catch");

    /* The address is kept, so its library must stay. */
    if (dladdr(function, &info) != 0)
        (void)dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (plugin != NULL)
        dlclose(plugin);
    return function;
}

void *mprec_wrap_begin_catch(void *exception)
{
    static void *(*_Atomic next)(void *);

    mprec_note_catch(MPREC_HOST_STACK());
    if (next == NULL) {
        uintptr_t inside = atomic_exchange(&mprec_local.inside, MPREC_INSIDE_LIBC);

        next = find_begin_catch(MPREC_HOST_CODE());
        mprec_local.inside = inside;
    }
    return next(exception);
}

#ifdef MPREC_X86_64
MPREC_EXPORT _Noreturn void mprec_wrap_siglongjmp(sigjmp_buf target, int value);
VERSIONED(mprec_wrap_siglongjmp, "siglongjmp@GLIBC_2.2.5");

void mprec_wrap_siglongjmp(sigjmp_buf target, int value)
{
    mprec_longjmp(NEXT_LONGJMP, target, value, MPREC_HOST_STACK());
}

MPREC_EXPORT int mprec_wrap_setcontext(const ucontext_t *to);
VERSIONED(mprec_wrap_setcontext, "setcontext@GLIBC_2.2.5");

int mprec_wrap_setcontext(const ucontext_t *to)
{
    __typeof__(setcontext) *next = mprec_next(NEXT_SETCONTEXT);

    mprec_note_switch(NULL, to, MPREC_HOST_STACK(), MPREC_HOST_CODE());
    return next(to);
}
#endif
