! Two fences and an attribute, through bindings that may call PMPI_X.
program attribute
  use mpi
  implicit none
  integer :: win, error
  integer(kind=MPI_ADDRESS_KIND) :: base, bytes
  logical :: found
  call MPI_Init(error)
  bytes = 64
  call MPI_Win_allocate(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, error)
  call MPI_Win_fence(0, win, error)
  call MPI_Win_get_attr(win, MPI_WIN_SIZE, bytes, found, error)
  if (.not. found .or. bytes /= 64) stop 1
  call MPI_Win_fence(0, win, error)
  call MPI_Win_free(win, error)
  call MPI_Finalize(error)
end program
