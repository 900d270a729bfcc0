#include "transport/handshake/pmi_store.h"

#include "os/stderr.h"
#include "os/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* A message of version 1 is a line. One of version 2 follows its length, in six characters. */
enum { LENGTH_FIELD = 6, LONGEST_MESSAGE = 1024, LONGEST_NAME = 256 };

static int library_fd = -1; /* the number by which the library knows its socket */
static int launcher_fd = -1;
static int relay_fd = -1; /* the other end of what the library has meanwhile */
static ino_t stand_in_inode;
static struct own_thread relay_thread;

static bool is_version_2;
static char store_name[LONGEST_NAME + 1];
static char response[LONGEST_MESSAGE];
static long own_rank;
static long job_size;
static long awaited_port; /* PMI_PORT's, until the library has connected to it */
static enum publication in_store;
static enum publication as_socket_name;
static int own_socket = -1; /* which holds that name */

/* A long store name loses its end, which names the launcher's host. */
static struct sockaddr_un address_of(long rank) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, PRESENCE_KEY "-%ld-%.70s", rank,
             store_name);
    return address;
}

static bool socket_name_take(void) {
    struct sockaddr_un address = address_of(own_rank);
    own_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return own_socket >= 0 && bind(own_socket, &address, sizeof address) == 0;
}

static bool socket_name_exists(long rank) {
    struct sockaddr_un address = address_of(rank);
    int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool exists = probe >= 0 && connect(probe, &address, sizeof address) == 0;
    close(probe);
    return exists;
}

void pmi_store_release(void) {
    if (own_socket >= 0)
        close(own_socket);
    own_socket = -1;
}

/* 0 at the end of the stream. */
static size_t receive(int fd, char *bytes, size_t room) {
    ssize_t length = 0;
    while ((length = recv(fd, bytes, room, 0)) < 0 && (errno == EAGAIN || errno == EINTR))
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1);
    return length > 0 ? (size_t)length : 0;
}

static bool is_whole_response(size_t length) {
    return is_version_2
               ? length > LENGTH_FIELD && length - LENGTH_FIELD >= strtoul(response, NULL, 10)
               : length > 0 && response[length - 1] == '\n';
}

/* Leaves the answer in `response`. */
static bool ask(int fd, const char *request) {
    char message[LONGEST_MESSAGE];
    int size = is_version_2 ? snprintf(message, sizeof message, "%-*zu%s", LENGTH_FIELD,
                                       strlen(request), request)
                            : snprintf(message, sizeof message, "%s\n", request);
    if (!write_all(fd, message, (size_t)size))
        return false;
    for (size_t length = 0, more = 0; !is_whole_response(length); length += more) {
        more = receive(fd, response + length, sizeof response - 1 - length);
        response[length + more] = '\0';
        if (!more)
            return false;
    }
    return true;
}

static bool has_succeeded(void) {
    return strstr(response, is_version_2 ? ";rc=0" : " rc=0");
}

static bool read_store_name(void) {
    const char *field = is_version_2 ? ";jobid=" : " kvsname=";
    const char *name = ask(launcher_fd, is_version_2 ? "cmd=job-getid;" : "cmd=get_my_kvsname")
                           ? strstr(response, field)
                           : NULL;
    return name && sscanf(name + strlen(field), "%256[^ ;\n]", store_name) == 1;
}

static long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : -1;
}

static bool is_on_one_host(void) {
    return getenv("MPI_LOCALNRANKS") ? number_in("MPI_LOCALNRANKS") == job_size
                                     : number_in("SLURM_STEP_NUM_NODES") == 1;
}

/* On PMI_PORT, the launcher's first responses tell the rank and the size. */
static void learn(long *number, const char *responses, const char *field) {
    const char *found = *number < 0 ? strstr(responses, field) : NULL;
    if (found)
        *number = strtol(found + strlen(field), NULL, 10);
}

static bool put_own_key(void) {
    char request[2 * LONGEST_NAME];
    if (!read_store_name())
        return false;
    if (is_version_2)
        snprintf(request, sizeof request, "cmd=kvs-put;key=" PRESENCE_KEY "-%ld;value=1;",
                 own_rank);
    else
        snprintf(request, sizeof request, "cmd=put kvsname=%s key=" PRESENCE_KEY "-%ld value=1",
                 store_name, own_rank);
    return ask(launcher_fd, request) && has_succeeded();
}

bool pmi_store_has(int rank) {
    if (in_store == NO_STORE)
        return socket_name_exists(rank);
    char request[2 * LONGEST_NAME];
    snprintf(request, sizeof request,
             is_version_2 ? "cmd=kvs-get;jobid=%s;srcid=-1;key=" PRESENCE_KEY "-%d;"
                          : "cmd=get kvsname=%s key=" PRESENCE_KEY "-%d",
             store_name, rank);
    return ask(library_fd, request) && has_succeeded() && strstr(response, "value=1");
}

static bool is_command(const char *request, const char *of_version_1, const char *of_version_2) {
    is_version_2 = strstr(request, of_version_2) == request + LENGTH_FIELD;
    return is_version_2 || strstr(request, of_version_1) == request;
}

/* The library waits for each response, so none is under way when it makes a request. A barrier
 * among only some ranks names their group. */
static void publish_before(const char *request) {
    if (is_command(request, "cmd=barrier_in", "cmd=kvs-fence;") && !strstr(request, "group="))
        in_store = put_own_key() ? PUBLISHED : PUBLICATION_FAILED;
    else if (as_socket_name == NO_STORE && is_on_one_host() &&
             is_command(request, "cmd=get_my_kvsname", "cmd=job-getid;"))
        as_socket_name = read_store_name() && socket_name_take() ? PUBLISHED : PUBLICATION_FAILED;
}

static void *relay(void *unused) {
    enum { LIBRARY, LAUNCHER };
    struct pollfd ends[] = {{relay_fd, POLLIN, 0}, {launcher_fd, POLLIN, 0}};
    char bytes[LONGEST_MESSAGE];
    for (bool is_open = true; is_open;) {
        if (poll(ends, 2, -1) <= 0)
            continue;
        int from = ends[LIBRARY].revents ? LIBRARY : LAUNCHER;
        size_t length = receive(ends[from].fd, bytes, sizeof bytes - 1);
        bytes[length] = '\0';
        if (from == LIBRARY && in_store == NO_STORE)
            publish_before(bytes);
        if (from == LAUNCHER) {
            learn(&own_rank, bytes, "rank=");
            learn(&job_size, bytes, "size=");
        }
        is_open = length > 0 && write_all(ends[!from].fd, bytes, length);
    }
    shutdown(relay_fd, SHUT_RDWR);
    return unused;
}

static bool give_to_library(int fd) {
    return dup3(fd, library_fd, fcntl(library_fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0) >= 0;
}

static ino_t inode_of_socket(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

static void close_relay(bool gives_socket_back) {
    if (gives_socket_back)
        give_to_library(launcher_fd);
    close(launcher_fd);
    close(relay_fd);
    relay_fd = -1;
}

static void start_relay(int fd) {
    library_fd = fd;
    int pair[2] = {-1, -1};
    launcher_fd = fcntl(library_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    bool is_ready = launcher_fd >= 0 &&
                    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0 &&
                    give_to_library(pair[0]);
    relay_fd = pair[1];
    stand_in_inode = inode_of_socket(pair[0]);
    close(pair[0]);
    if (is_ready && start_own_thread(&relay_thread, relay))
        return;
    close_relay(is_ready);
    in_store = PUBLICATION_FAILED;
}

static int connect_and_relay(int fd, const struct sockaddr_in *address, socklen_t length) {
    int result = connect(fd, address, length);
    /* The port has the same place in an address of IPv6. */
    if (result == 0 && (address->sin_family == AF_INET || address->sin_family == AF_INET6) &&
        ntohs(address->sin_port) == awaited_port) {
        awaited_port = -1;
        start_relay(fd);
    }
    return result;
}

void pmi_store_begin(void) {
    if (in_store != NO_STORE)
        return;
    int fd = (int)number_in("PMI_FD");
    const char *address = getenv("PMI_PORT");
    const char *port = address ? strrchr(address, ':') : NULL;
    if (fd >= 0) {
        own_rank = number_in("PMI_RANK");
        job_size = number_in("PMI_SIZE");
        if (own_rank >= 0 && job_size > 1 && inode_of_socket(fd))
            start_relay(fd);
    } else if (port && library_fd < 0) {
        own_rank = job_size = -1;
        awaited_port = strtol(port + 1, NULL, 10);
        hook_library_call("connect", (any_function)connect_and_relay);
    } else if (inode_of_socket(library_fd)) {
        start_relay(library_fd); /* A session has connected before. */
    }
}

enum publication pmi_store_end(void) {
    awaited_port = -1;
    if (relay_fd >= 0) {
        shutdown(relay_fd, SHUT_RD);
        join_own_thread(&relay_thread);
        /* A library that fails to start may have closed its socket. */
        close_relay(inode_of_socket(library_fd) == stand_in_inode);
    }
    return in_store != NO_STORE ? in_store : as_socket_name;
}
