/* The ways of ending that do not return to main. */
#pragma once

/*
 * From now on a lack of memory, in any thread, is a message and exit status 2; and neither that
 * nor a signal to stop leaves a temporary output file behind.
 */
void mp_install_fatal_handlers(void);
