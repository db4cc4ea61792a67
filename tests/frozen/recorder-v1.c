/*
 * A program that uses all of version 1 of the recorder's interface. It must go on compiling, as C
 * and as C++, and giving the same counts. Never change this file or its test.
 */
#include <mprofc/record.h>

#include <errno.h>
#include <stdio.h>

static int parse(int size)
{
    MPROFC_SCOPE_FULL("parse", "front end", "strict");

    mprofc_work((uint64_t)size, "bytes");
    if (size % 2 == 0)
        return 0;
    mprofc_count("slow-paths", 2);
    return 1;
}

static void interpret(int opcode)
{
    char name[16];
    mprofc_scope scope;

    snprintf(name, sizeof name, "op%d", opcode);
    scope = mprofc_begin(name, "interpreter", NULL);
    parse(opcode);
    mprofc_end(scope);
}

static void run(void)
{
    MPROFC_SCOPE("run");

    for (int i = 1; i <= 10; i++)
        parse(i);
    interpret(1);
    interpret(2);
    interpret(2);
}

int main(void)
{
    mprofc_threads everyone = MPROFC_ALL_THREADS;
    int error;

    run();
    mprofc_start(everyone);
    run();
    mprofc_stop(everyone);
    run();
    if (mprofc_write("first.prof") != 0)
        return 1;
    error = mprofc_write("no/such/folder.prof");
    printf("%s\n", error == ENOENT ? "ENOENT" : error == 0 ? "0" : "other");

    mprofc_reset();
    mprofc_start(MPROFC_THIS_THREAD);
    interpret(3);
    mprofc_stop(MPROFC_THIS_THREAD);
    return mprofc_write(NULL);
}
