/* A program may ask whether it has an MPI, or whether its MPI has a call: by a weak reference, as
 * mpi4py does, or with dlsym. Our exporting every call must not change the answer. */
#pragma once

/* Sets the weak references that only we answer back to null. */
void absent_clear_references(void);

/* Makes the dynamic loader pass over the exports that no later object defines. An MPI library that
 * is opened afterwards is then reached only through redirect_library. */
void absent_hide_exports(void);
