! Calls from each kind of Fortran procedure. tests/command/test_places.py checks their names.
! run: ranks=1
module names_halo
  use mpi
  implicit none
contains
  subroutine exchange(win)
    integer, intent(in) :: win
    integer :: code
    call MPI_Win_flush(0, win, code) ! expect: error flush-outside-passive
  end subroutine
end module

subroutine settle(win)
  use mpi
  implicit none
  integer, intent(in) :: win
  integer :: code
  call MPI_Win_flush_local(0, win, code) ! expect: error flush-outside-passive
end subroutine

program solver
  use mpi
  use names_halo
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 8
  integer(MPI_ADDRESS_KIND) :: base
  integer :: win, code
  external :: settle

  call MPI_Init(code)
  call MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, code)
  call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN, code)
  call exchange(win)
  call settle(win)
  call MPI_Win_flush(0, win, code) ! expect: error flush-outside-passive
  call MPI_Win_free(win, code)
  call MPI_Finalize(code)
end program
