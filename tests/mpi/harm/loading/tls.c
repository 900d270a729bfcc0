/* Takes from the small surplus of static TLS that is left for libraries opened later. */
static _Thread_local char room[32] __attribute__((tls_model("initial-exec")));

char *own_room(void);
char *own_room(void) {
    return room;
}
