/* Reports that set two ranks' calls against each other, whoever found them out. */
#pragma once

#include "checker/matching/sync_state.h"
#include "checker/wording.h"

/* How a report names the window. */
struct window_label {
    struct portable_site created;
    char name[64];
};

/* `sync` may be NULL. */
struct window_label window_label_of(const struct sync_state *sync);

/* "{1, 3}". */
struct phrase name_brief(const struct group_brief *group);

/* `lone` has no partner. `other` is that rank's latest opposite call, numbered by how many named
 * the first; `ending` is where it became clear that no more would. */
void report_unmatched(struct window_label window, enum side side, const struct remote_call *lone,
                      const struct remote_call *other, const struct portable_site *ending);

void report_one_sided_nocheck(struct window_label window, const struct remote_call *one,
                              const struct remote_call *other);

void report_early_start(struct window_label window, const struct remote_call *start,
                        const struct remote_call *post);

void report_locked_and_exposed(struct window_label window, struct portable_site lock,
                               const struct remote_call *post);

/* Two collective calls that should have been the same. */
void report_disagreement(struct window_label window, const struct remote_call *one,
                         const struct remote_call *other, bool on_same_window);

void note_overlap(struct window_label window, const struct remote_call *post,
                  const struct remote_call *earlier);
