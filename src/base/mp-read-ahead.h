/* Decompresses an input on another thread while its reader parses, which can halve the time. */
#pragma once
#include "base/mp-source.h"

/* Takes @source, which must never wait on another process, and gives the same bytes. */
MpSource *mp_read_ahead(MpSource *source);
