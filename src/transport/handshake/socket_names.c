#include "transport/handshake/socket_names.h"

#include "transport/handshake/store.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int own_socket = -1;

/* A long job name loses its end, which names the launcher's host. */
static struct sockaddr_un address_of(const char *job_name, long rank) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, PRESENCE_KEY "-%ld-%.70s", rank,
             job_name);
    return address;
}

bool socket_name_take(const char *job_name, long rank) {
    struct sockaddr_un address = address_of(job_name, rank);
    own_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return own_socket >= 0 && bind(own_socket, &address, sizeof address) == 0;
}

bool socket_name_exists(const char *job_name, long rank) {
    struct sockaddr_un address = address_of(job_name, rank);
    int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool exists = probe >= 0 && connect(probe, &address, sizeof address) == 0;
    close(probe);
    return exists;
}

void socket_name_release(void) {
    if (own_socket >= 0)
        close(own_socket);
    own_socket = -1;
}
