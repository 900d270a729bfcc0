! A deadlock is blamed on the program's own lines, not on the binding's.
! run: deadlock ranks=3
! expect: error deadlock anywhere
program deadlock_through_mpi_f08
  use, intrinsic :: iso_c_binding, only: c_ptr
  use mpi_f08
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 64
  type(MPI_Win) :: win
  type(MPI_Request) :: request
  type(c_ptr) :: base
  integer :: rank, message

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Win_allocate(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win)
  if (rank == 0) call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win) ! stuck: holder 0
  call MPI_Barrier(MPI_COMM_WORLD)
  if (rank == 0) then
    call MPI_Recv(message, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! stuck: wait 0
  else if (rank == 1) then
    call MPI_Irecv(message, 1, MPI_INTEGER, 2, 0, MPI_COMM_WORLD, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE) ! stuck: wait 1
  else
    call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win) ! stuck: wait 2
  end if
  error stop 'a call returned that cannot'
end program
