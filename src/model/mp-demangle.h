/* C++, Rust and D names, through libiberty. */
#pragma once
#include "base/mp-text.h"

/* Appends @symbol to @out, demangled if it is mangled. A suffix such as "@plt" is kept. */
void mp_demangle(MpText symbol, GString *out);

/* The same, but a C++ name has neither parameters nor a return type, as in perf's text. */
void mp_demangle_without_parameters(MpText symbol, GString *out);

/*
 * A C++ constructor or destructor has several symbols, which differ in one digit, as in "C1" and
 * "C2". Returns the offset of that digit. For other functions and a deleting destructor, it is 0.
 */
gsize mp_find_constructor_variant(const char *symbol);
