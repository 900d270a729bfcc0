#include "checker/deadlock/node_state.h"

struct node_area watchdog_area = {.host_size = sizeof(struct node_state),
                                  .rank_size = sizeof(struct node_rank_state),
                                  .sparse_size = SNAPSHOT_ROOM};
