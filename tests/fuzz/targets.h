/* A fuzz target for each parser. What parses goes on through filters, analysis and every writer. */
#pragma once
#include "base/mp-text.h"

/* Between the files of a target that takes more than one. */
#define FUZZ_SEPARATOR "\n=====\n"

/* Makes @name the target, with a scratch folder to work in. Aborts if there is no such target. */
void fuzz_choose(const char *name);

void fuzz_run(MpText bytes);
