! Findings at the program's own line, through mpif.h.
program through_mpif_h
  implicit none
  include 'mpif.h'
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 64, start = 0
  integer(MPI_ADDRESS_KIND) :: base
  integer :: win, rank, code, one = 1

  call MPI_Init(code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  call MPI_Win_allocate(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, code) ! site: made
  call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN, code)

  call MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, win, code) ! site: first
  call MPI_Put(one, 1, MPI_INTEGER, 1 - rank, start, 1, MPI_INTEGER, win, code)
  call MPI_Win_lock_all(0, win, code) ! expect: error lock-duplicate also=first
  if (code == MPI_SUCCESS) error stop 'the second lock was granted'
  call MPI_Win_unlock(1 - rank, win, code)
  ! expect: error op-outside-epoch call=MPI_Put window=made
  call MPI_Put(one, 1, MPI_INTEGER, 1 - rank, start, 1, MPI_INTEGER, win, code)

  call MPI_Win_free(win, code)
  call MPI_Finalize(code)
end program
