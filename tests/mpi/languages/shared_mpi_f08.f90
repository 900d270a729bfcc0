! Fortran's own types through a shared window, with mpi_f08.
! run: ranks=2
! run: ranks=4 hosts=2
program shared_through_mpi_f08
  use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
  use mpi_f08
  implicit none
  integer, parameter :: n = 4
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 8 * n * n, first = 0, last = n * n - 1
  double precision, pointer, volatile :: matrix(:, :), neighbours(:, :)
  double precision, asynchronous :: row(n), got(n), drawn
  integer(MPI_ADDRESS_KIND) :: size
  type(MPI_Datatype) :: row_type
  type(MPI_Request) :: request
  type(MPI_Win) :: win
  type(c_ptr) :: base
  integer :: rank, ranks, opposite, unit

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  opposite = ranks - 1 - rank
  ! expect: note shared-not-shareable repaired across-hosts
  call MPI_Win_allocate_shared(bytes, 8, MPI_INFO_NULL, MPI_COMM_WORLD, base, win)
  call c_f_pointer(base, matrix, [n, n])
  call MPI_Win_shared_query(win, ieor(rank, 1), size, unit, base)
  if (size /= bytes .or. unit /= 8) error stop 'the query is wrong'
  call c_f_pointer(base, neighbours, [n, n])
  call MPI_Type_vector(n, 1, n, MPI_DOUBLE_PRECISION, row_type)
  call MPI_Type_commit(row_type)
  matrix = 0
  row = rank + 1

  call MPI_Win_fence(0, win)
  call MPI_Put(row, n, MPI_DOUBLE_PRECISION, opposite, first, 1, row_type, win)
  call MPI_Win_fence(0, win)
  call MPI_Accumulate(row, n, MPI_DOUBLE_PRECISION, opposite, first, 1, row_type, MPI_SUM, win)
  call MPI_Win_fence(MPI_MODE_NOSUCCEED, win)
  if (any(matrix(1, :) /= 2 * (opposite + 1))) error stop 'the row did not arrive'
  if (any(matrix(2:, :) /= 0)) error stop 'a hole was written'
  call MPI_Barrier(MPI_COMM_WORLD)

  call MPI_Win_lock_all(0, win)
  if (any(neighbours(1, :) /= 2 * (ranks - ieor(rank, 1)))) error stop 'the load is wrong'
  call MPI_Rget(got, n, MPI_DOUBLE_PRECISION, opposite, first, 1, row_type, win, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call MPI_Win_flush(opposite, win) ! MPICH 4.0.2 completes a derived type's request too early
  if (any(got /= 2 * row)) error stop 'the get is wrong'
  call MPI_Fetch_and_op(row(1), drawn, MPI_DOUBLE_PRECISION, 0, last, MPI_SUM, win)
  call MPI_Win_unlock_all(win)
  call MPI_Barrier(MPI_COMM_WORLD)
  if (rank == 0 .and. matrix(n, n) /= ranks * (ranks + 1) / 2) error stop 'an update was lost'
  call MPI_Win_free(win)
  call MPI_Finalize()
end program
