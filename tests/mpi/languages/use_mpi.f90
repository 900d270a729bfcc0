! Findings at the program's own line, and a shared window's attributes, through `use mpi`.
! run: ranks=2
! run: ranks=4 hosts=2
program through_use_mpi
  use mpi
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 48, start = 0
  integer(MPI_ADDRESS_KIND) :: base
  integer :: win, code, old, one = 1

  call MPI_Init(code)
  ! expect: note shared-not-shareable repaired across-hosts
  call MPI_Win_allocate_shared(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, code)
  if (attribute(MPI_WIN_BASE) /= base) error stop 'base'
  if (attribute(MPI_WIN_SIZE) /= bytes) error stop 'size'
  if (attribute(MPI_WIN_DISP_UNIT) /= 4) error stop 'unit'
  if (attribute(MPI_WIN_CREATE_FLAVOR) /= MPI_WIN_FLAVOR_SHARED) error stop 'flavor'

  call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN, code)
  call MPI_Win_lock_all(0, win, code) ! site: first
  call MPI_Fetch_and_op(one, old, MPI_INTEGER, 0, start, MPI_SUM, win, code)
  call MPI_Win_lock_all(0, win, code) ! expect: error lock-duplicate also=first
  call MPI_Win_unlock_all(win, code)
  ! With only variables as arguments, gfortran 12 would record no line for Open MPI's interface.
  call MPI_Win_flush(0, win, code) ! expect: error flush-outside-passive
  call MPI_Win_free(win, code)
  call MPI_Finalize(code)

contains
  integer(MPI_ADDRESS_KIND) function attribute(key) result(answer)
    integer, intent(in) :: key
    logical :: found
    call MPI_Win_get_attr(win, key, answer, found, code)
    if (.not. found) error stop 'an attribute is missing'
  end function
end program
