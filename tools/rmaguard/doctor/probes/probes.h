/* Every probe that runs as a job. tools/rmaguard/doctor/catalogue.c says what each one means. */
#pragma once

#define PROBES(X)                                                                                  \
    X("startup", probe_startup)                                                                    \
    X("messages", probe_messages)                                                                  \
    X("shared-order", probe_shared_order)                                                          \
    X("rma-order", probe_rma_order)                                                                \
    X("unaligned-base", probe_unaligned_base)                                                      \
    X("odd-sizes", probe_odd_sizes)                                                                \
    X("atomicity", probe_atomicity)                                                                \
    X("compare-and-swap", probe_compare_and_swap)                                                  \
    X("pscw-groups", probe_pscw_groups)                                                            \
    X("progress", probe_progress)                                                                  \
    X("polling", probe_polling)                                                                    \
    X("threads", probe_threads)                                                                    \
    X("shared-across-hosts", probe_shared_across_hosts)

#define DECLARE_PROBE(name, function) void function(void);
PROBES(DECLARE_PROBE)
