/* With this, the headers would rename the functions that are defined here. */
#undef _FORTIFY_SOURCE

#include "mprec-interpose.h"

#include "mprec-hooks.h"
#include "mprec-output.h"
#include "mprec-unwind.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* What longjmp becomes under _FORTIFY_SOURCE. */
_Noreturn void __longjmp_chk(sigjmp_buf target, int value);

static void *_Atomic next_functions[N_NEXT_FUNCTIONS];
static atomic_bool can_read_jmp_buf;

void *mprec_next(NextFunction function)
{
    /* In glibc, longjmp and _longjmp are other names of siglongjmp. */
    static const char *const names[N_NEXT_FUNCTIONS] = {
        "siglongjmp", "__longjmp_chk", "swapcontext", "setcontext", "execve", "_exit", "dlclose",
    };

    if (next_functions[function] == NULL && mprec_has_dynamic_loader())
        next_functions[function] = dlsym(RTLD_NEXT, names[function]);
    return next_functions[function];
}

/* Returns the stack pointer that a jump to @target restores, or 0. glibc keeps it scrambled. */
static uintptr_t read_stack_pointer(sigjmp_buf target)
{
#ifdef MPREC_X86_64
    uintptr_t pointer = (uintptr_t)target->__jmpbuf[6];

    __asm__("rorq $17, %0; xorq %%fs:0x30, %0" : "+r"(pointer) : : "cc");
    return pointer;
#else
    (void)target;
    return 0;
#endif
}

void mprec_interpose_start(void)
{
    const uintptr_t near = 4096;
    sigjmp_buf here;

    for (NextFunction function = 0; function < N_NEXT_FUNCTIONS; function++) {
        if (mprec_next(function) == NULL && mprec_has_dynamic_loader())
            dlerror();
    }
    if (sigsetjmp(here, 0) == 0)
        can_read_jmp_buf = MPREC_HOST_STACK() - read_stack_pointer(here) < near;
}

void mprec_longjmp(NextFunction function, sigjmp_buf target, int value, uintptr_t stack)
{
    void (*next)(sigjmp_buf, int) = mprec_next(function);

    mprec_note_longjmp(stack, can_read_jmp_buf ? read_stack_pointer(target) : 0);
    (next != NULL ? next : siglongjmp)(target, value);
    abort();
}

MPREC_WRAPPER void longjmp(jmp_buf target, int value)
{
    mprec_longjmp(NEXT_LONGJMP, target, value, MPREC_HOST_STACK());
}

MPREC_WRAPPER void _longjmp(jmp_buf target, int value)
{
    mprec_longjmp(NEXT_LONGJMP, target, value, MPREC_HOST_STACK());
}

MPREC_WRAPPER void __longjmp_chk(sigjmp_buf target, int value)
{
    mprec_longjmp(NEXT_CHECKED_LONGJMP, target, value, MPREC_HOST_STACK());
}

#ifdef MPREC_X86_64
/* Returns libc's swapcontext, or NULL. */
__attribute__((used)) void *mprec_before_swap(ucontext_t *from, const ucontext_t *to, void **host);
__attribute__((used)) int mprec_finish_swap(ucontext_t *from, const ucontext_t *to, void **host);

/* @host points to the return address, which lies just below the host's stack pointer. */
void *mprec_before_swap(ucontext_t *from, const ucontext_t *to, void **host)
{
    mprec_note_switch(from, to, (uintptr_t)(host + 1),
                      mprec_unwind_word_below((uintptr_t)(host + 1)));
    return mprec_next(NEXT_SWAPCONTEXT);
}

/* Without libc's swapcontext: makes what getcontext saved in @from return to the host. */
int mprec_finish_swap(ucontext_t *from, const ucontext_t *to, void **host)
{
    from->uc_mcontext.gregs[REG_RSP] = (greg_t)(host + 1);
    from->uc_mcontext.gregs[REG_RIP] = (greg_t)mprec_unwind_word_below((uintptr_t)(host + 1));
    return setcontext(to);
}

/*
 * This must leave no frame of its own. Libraries that copy a coroutine's stack away save only what
 * lies above their call, and a saved context may be resumed more than once.
 */
MPREC_WRAPPER __attribute__((naked)) int swapcontext(__attribute__((unused)) ucontext_t *from,
                                                     __attribute__((unused)) const ucontext_t *to)
{
    __asm__("push %rdi; push %rsi; push %rsi\n"
            "lea 24(%rsp), %rdx\n"
            "call mprec_before_swap\n"
            "test %rax, %rax\n"
            "jz 1f\n"
            "pop %rsi; pop %rsi; pop %rdi\n"
            "jmp *%rax\n"
            "1: mov 16(%rsp), %rdi\n"
            "call getcontext@PLT\n"
            "pop %rsi; pop %rsi; pop %rdi\n"
            "mov %rsp, %rdx\n"
            "jmp mprec_finish_swap");
}
#endif

MPREC_WRAPPER int dlclose(void *library)
{
    int (*next)(void *) = mprec_next(NEXT_DLCLOSE);

    /* A library may stay loaded, and in a program that was linked with -static it does. */
    if (next == NULL)
        return 0;
    mprec_objects_begin_unload();

    int result = next(library);
    mprec_objects_end_unload();
    return result;
}

MPREC_WRAPPER void _exit(int status)
{
    void (*next)(int) = mprec_next(NEXT_EXIT);

    mprec_output_save(ON_QUICK_EXIT, NULL);
    if (next != NULL)
        next(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

MPREC_WRAPPER void _Exit(int status)
{
    _exit(status);
}

static int execute(bool searches, const char *file, char *const argv[], char *const envp[])
{
    __typeof__(execve) *next = searches ? (void *)execvpe : mprec_next(NEXT_EXECVE);

    mprec_output_save(ON_EXEC, NULL);

    int result = next != NULL ? next(file, argv, envp) : (int)syscall(SYS_execve, file, argv, envp);
    mprec_output_continue(true);
    return result;
}

MPREC_WRAPPER int execve(const char *path, char *const argv[], char *const envp[])
{
    return execute(false, path, argv, envp);
}

MPREC_WRAPPER int execv(const char *path, char *const argv[])
{
    return execute(false, path, argv, environ);
}

MPREC_WRAPPER int execvp(const char *file, char *const argv[])
{
    return execute(true, file, argv, environ);
}

static int execute_list(bool searches, bool has_envp, const char *file, const char *first,
                        va_list rest)
{
    size_t count = 0;
    va_list copy;

    va_copy(copy, rest);
    for (const char *word = first; word != NULL; word = va_arg(copy, const char *))
        count++;
    va_end(copy);

    char **argv = __builtin_alloca((count + 1) * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    return execute(searches, file, argv, has_envp ? va_arg(rest, char *const *) : environ);
}

#define WRAP_EXECL(name, searches, has_envp)                                                       \
    MPREC_WRAPPER int name(const char *file, const char *first, ...)                               \
    {                                                                                              \
        va_list rest;                                                                              \
                                                                                                   \
        va_start(rest, first);                                                                     \
        int result = execute_list(searches, has_envp, file, first, rest);                          \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

WRAP_EXECL(execl, false, false)
WRAP_EXECL(execle, false, true)
WRAP_EXECL(execlp, true, false)
