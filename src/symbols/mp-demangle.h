/* C++, Rust and D names, through libiberty. */
#pragma once
#include "base/mp-text.h"

/* Appends @symbol to @out, demangled if it is mangled. A suffix such as "@plt" is kept. */
void mp_demangle(MpText symbol, GString *out);
