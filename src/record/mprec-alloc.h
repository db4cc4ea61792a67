/* What libmprofc-record and libmprofc-record-alloc know of each other. */
#pragma once
#include "mprec-host.h"

/* Charges one allocation to the innermost scope. */
MPREC_EXPORT void mprofc_private_allocated(size_t size);

/* Defined by the library that wraps malloc. Without that one, its address is NULL. */
MPREC_EXPORT extern const char mprofc_private_sees_malloc __attribute__((weak));
