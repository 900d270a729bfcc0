! Findings at the program's own line, and a shared window's attributes, through mpi_f08.
program through_mpi_f08
  use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
  use mpi_f08
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 48, start = 0
  character(32) :: scenario
  type(MPI_Win) :: win
  type(c_ptr) :: base
  integer :: rank, ranks, provided

  call get_command_argument(1, scenario)
  call MPI_Init_thread(MPI_THREAD_SINGLE, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  if (scenario == 'misuse') then
    call misuse()
  else
    call shared_window()
  end if
  call MPI_Win_free(win)
  call MPI_Finalize()

contains
  ! scenario: misuse
  subroutine misuse()
    integer :: code
    call MPI_Win_allocate(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win) ! site: made
    call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN)
    ! expect: error op-outside-epoch window=made count=2
    call MPI_Put(rank, 1, MPI_INTEGER, 1 - rank, start, 1, MPI_INTEGER, win, code)
    ! expect: error op-outside-epoch count=2
    call MPI_Put(rank, 1, MPI_INTEGER, rank, start, 1, MPI_INTEGER, win, code)

    ! The binding makes both of these calls from one address; the blamed holder is the second.
    call MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win)
    call MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, win) ! site: holder
    ! expect: error lock-duplicate also=holder
    call MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, win, code)
    call MPI_Win_unlock(1 - rank, win)
    call MPI_Win_unlock(rank, win)
  end subroutine

  ! scenario: shared_window
  ! run: ranks=2
  ! run: ranks=4 hosts=2
  subroutine shared_window()
    integer, pointer, volatile :: cell
    ! expect: note shared-not-shareable repaired across-hosts
    call MPI_Win_allocate_shared(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win)
    call require(MPI_WIN_BASE, transfer(base, bytes))
    call require(MPI_WIN_SIZE, bytes)
    call require(MPI_WIN_DISP_UNIT, 4_MPI_ADDRESS_KIND)
    call require(MPI_WIN_CREATE_FLAVOR, int(MPI_WIN_FLAVOR_SHARED, MPI_ADDRESS_KIND))
    call c_f_pointer(base, cell)
    call MPI_Win_fence(0, win)
    call MPI_Put(rank, 1, MPI_INTEGER, ranks - 1 - rank, start, 1, MPI_INTEGER, win)
    call MPI_Win_fence(0, win)
    if (cell /= ranks - 1 - rank) error stop 'the put did not arrive'
  end subroutine

  subroutine require(key, wanted)
    integer, intent(in) :: key
    integer(MPI_ADDRESS_KIND), intent(in) :: wanted
    integer(MPI_ADDRESS_KIND) :: actual
    logical :: found
    call MPI_Win_get_attr(win, key, actual, found)
    if (found .and. actual == wanted) return
    print *, 'attribute', key, 'is', actual, 'not', wanted
    error stop
  end subroutine
end program
