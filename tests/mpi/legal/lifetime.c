/* Objects that end, or overlap, earlier than one might think they may. */
#include "support/scenario.h"

SCENARIO(arguments_freed_at_once) {
    // run: window=none
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Group group = group_of(peer);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Win_allocate(CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, comm, &cells, &win);
    MPI_Comm_free(&comm);
    clear_cells();
    MPI_Win_post(group, 0, win);
    MPI_Win_start(group, 0, win);
    MPI_Group_free(&group);
    group = group_of(rank); /* likely to reuse the handle */
    MPI_Type_contiguous(1, MPI_LONG, &type);
    MPI_Type_commit(&type);
    MPI_Put(&one, 1, type, peer, 0, 1, type, win);
    MPI_Type_free(&type);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    MPI_Group_free(&group);
    CHECK(cells[0] == 1);
}

SCENARIO(two_windows_over_one_memory) {
    // run: window=create
    // run: window=shared
    MPI_Win second;
    MPI_Win_create(cells, CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD,
                   &second);
    MPI_Win_fence(0, second);
    MPI_Win_lock_all(0, win);
    MPI_Put(&one, 1, MPI_LONG, peer, 1, 1, MPI_LONG, second);
    ADD(peer);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_fence(0, second);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&second);
    CHECK(settled(0) == 1 && cells[1] == 1);
}

/* Attaches inside the epoch, twice, and never detaches. The datatype makes up the address. */
static void put_to_attached_memory(bool negative_displacement) {
    static long memory;
    MPI_Aint mine, theirs;
    MPI_Datatype type;
    MPI_Get_address(&memory, &mine);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_lock_all(0, win);
    MPI_Win_attach(win, &memory, sizeof memory);
    MPI_Win_detach(win, &memory);
    MPI_Win_attach(win, &memory, sizeof memory);
    MPI_Sendrecv(&mine, 1, MPI_AINT, peer, 0, &theirs, 1, MPI_AINT, peer, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    const MPI_Aint displacement = negative_displacement ? -8 : theirs;
    const MPI_Aint rest = theirs - displacement;
    MPI_Type_create_hindexed_block(1, 1, &rest, MPI_LONG, &type);
    MPI_Type_commit(&type);
    MPI_Put(&one, 1, MPI_LONG, peer, displacement, 1, type, win);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    CHECK(memory == 1);
}

SCENARIO(dynamic_window) {
    // run: window=none
    put_to_attached_memory(false);
}

/* Open MPI 4.1 refuses this. */
SCENARIO(negative_displacement_on_a_dynamic_window) {
    // run: window=none mpi=mpich
    put_to_attached_memory(true);
}

SCENARIO(free_while_another_rank_still_locks) {
    // run: window=create
    for (int i = 0; rank == 1 && i < 100; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        ADD(0);
        MPI_Win_unlock(0, win);
    }
    MPI_Win_free(&win);
    CHECK(cells[0] == (rank == 0 ? 100 : 0));
}

SCENARIO(request_outlives_its_epoch) {
    MPI_Request request;
    long buffer = 3;
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    MPI_Rput(&buffer, 1, MPI_LONG, peer, 0, 1, MPI_LONG, win, &request);
    MPI_Win_unlock(peer, win);
    buffer = 4;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(settled(0) == 3);
}

SCENARIO(many_windows) {
    // run: window=none
    MPI_Win windows[20];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 20; i++) {
            open_window("allocate");
            windows[i] = win;
            MPI_Win_lock_all(0, win);
        }
        for (int i = 0; i < 20; i++) {
            win = windows[i * 7 % 20];
            ADD(peer);
            MPI_Win_unlock_all(win);
            MPI_Win_free(&win);
        }
    }
}

static int close_window(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    ADD(peer);
    MPI_Win_unlock_all(win);
    CHECK(settled(0) == 1);
    return MPI_Win_free(&win);
}

/* This is how libraries clean up after a program that only calls MPI_Finalize. */
THREADED_SCENARIO(closed_by_a_callback_of_finalize) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_window, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Win_lock_all(0, win);
    MPI_Finalize();
    CHECK(win == MPI_WIN_NULL);
}

/* MPI-IO calls MPI from inside MPI, and may make windows of its own. */
SCENARIO(file_io) {
    MPI_File file;
    int written[2] = {-1, -1};
    MPI_Win_lock_all(0, win);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_read_at_all(file, 0, written, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Win_unlock_all(win);
    CHECK(written[0] == 0 && written[1] == 1);
}
