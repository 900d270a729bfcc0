/* With TEST_STACK_KIB=N, a thread may use no more stack than that. The main thread is limited when
 * the program starts. */
#pragma once

/* Puts a guard that no frame can step over into this thread's stack. NULL without the variable. */
void *stack_limit(void);

/* Before the thread ends, since the C library reuses its stack. */
void stack_unlimit(void *guard);
